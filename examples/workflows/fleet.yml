# Save as .github/workflows/fleet.yml, and require the commit status `fleet` in branch protection.
name: Fleet

# This event has the secrets and a token that can post, for forks too. That is safe only while no
# step checks out or runs the pull request's code. Fleet reads it as git objects.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, ready_for_review, labeled]

permissions: {}

jobs:
  review:
    if: >-
      !github.event.pull_request.draft
      && (github.event.action != 'labeled' || github.event.label.name == 'fleet-review')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency:
      group: fleet-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      # Set both variables in the repository's settings: OWNER/NAME of your copy of Fleet, and a commit of it.
      - name: Check the variables
        if: vars.FLEET_REPOSITORY == '' || vars.FLEET_COMMIT == ''
        run: echo "Set the variables FLEET_REPOSITORY and FLEET_COMMIT." && exit 2

      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.FLEET_REPOSITORY }}
          ref: ${{ vars.FLEET_COMMIT }}
          path: fleet-action
          persist-credentials: false

      - uses: ./fleet-action
        with:
          model: anthropic/claude-sonnet-4-5
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
