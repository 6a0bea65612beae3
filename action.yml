name: Fleet
description: Review a pull request from several independent perspectives, and post the result

inputs:
  model:
    description: PROVIDER/NAME of the model. Its key goes in the step's env. With none, only analyzers run.
  pull-request:
    description: The pull request's URL
    default: ${{ github.event.pull_request.html_url }}
  token:
    description: Reads the repository, and writes pull-request comments and commit statuses
    default: ${{ github.token }}
  mode:
    description: quick, standard, full, debate, holodeck or auto
    default: standard
  effort:
    description: quick, standard or thorough. It says which modes are allowed.
  fail-on:
    description: The least severity that fails the step, from S0 to S3, or never
    default: S1
  strict:
    description: Fail if any faction is missing
    default: "true"
  post:
    description: Post on the pull request. If false, the report goes in the job summary.
    default: "true"
  budget:
    description: The most tokens that the review may spend
  label:
    description: The label with which a maintainer lets an outsider's pull request be reviewed
    default: fleet-review

outputs:
  exit-code:
    description: 0 for passed, 1 for findings, 2 for bad input, 3 for not reviewed, 4 for a pending decision
    value: ${{ steps.review.outputs.exit-code }}
  report:
    description: The path of the report, in Markdown
    value: ${{ steps.review.outputs.report }}

runs:
  using: composite
  steps:
    - id: admit
      name: Wait for a maintainer's label
      if: >-
        github.event.pull_request.head.repo.full_name != github.event.pull_request.base.repo.full_name
        && !contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.pull_request.author_association)
        && !contains(github.event.pull_request.labels.*.name, inputs.label)
      shell: bash
      env:
        INPUT_LABEL: ${{ inputs.label }}
      run: |
        echo "NOT REVIEWED: an outsider's pull request waits for a maintainer to add the label $INPUT_LABEL." | tee -a "$GITHUB_STEP_SUMMARY"
        exit 3

    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        # A job that handles an outsider's change must not write to the base branch's cache.
        cache: false

    - id: build
      name: Build Fleet
      shell: bash
      env:
        FLEET_SOURCE: ${{ github.action_path }}
      run: GOWORK=off go build -C "$FLEET_SOURCE" -buildvcs=false -o "$RUNNER_TEMP/fleet-bin/fleet" ./cmd/fleet

    - id: review
      name: Review
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_EFFORT: ${{ inputs.effort }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_POST: ${{ inputs.post }}
        INPUT_BUDGET: ${{ inputs.budget }}
      run: |
        flags=("--pr=$INPUT_PULL_REQUEST" "--mode=$INPUT_MODE" "--fail-on=$INPUT_FAIL_ON" "--strict=$INPUT_STRICT" "--post=$INPUT_POST" --yes --format=markdown)
        flags+=(${INPUT_MODEL:+"--model=$INPUT_MODEL"} ${INPUT_EFFORT:+"--effort=$INPUT_EFFORT"} ${INPUT_BUDGET:+"--budget=$INPUT_BUDGET"})
        report=$(mktemp "$RUNNER_TEMP/fleet-report.XXXXXX")

        # The log quotes the change, which the runner must not take for its own commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        code=0
        FLEET_HOME="${FLEET_HOME:-$RUNNER_TEMP/fleet-home}" "$RUNNER_TEMP/fleet-bin/fleet" review "${flags[@]}" 2>&1 > "$report" || code=$?
        cat "$report"
        echo "::$resume::"

        if [[ $INPUT_POST != [tT1]* ]]; then
          cat "$report" >> "$GITHUB_STEP_SUMMARY"
        fi
        printf 'exit-code=%s\nreport=%s\n' "$code" "$report" >> "$GITHUB_OUTPUT"
        exit "$code"
