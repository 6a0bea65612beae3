FROM golang:1.27 AS build
WORKDIR /src
ENV CGO_ENABLED=0 GOWORK=off
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go build -trimpath -ldflags="-s -w" -o /out/fleet ./cmd/fleet && mkdir -p /out/var/lib/fleet

# For services that fetch repositories or run an order's shell tools: --target with-git.
FROM alpine:3 AS with-git
RUN apk add --no-cache git && adduser -D -u 65532 nonroot
COPY --from=build /out/fleet /fleet
COPY --from=build --chown=65532:65532 /out/var/lib/fleet /var/lib/fleet
USER 65532:65532
WORKDIR /var/lib/fleet
ENV FLEET_HOME=/var/lib/fleet
ENTRYPOINT ["/fleet"]

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/fleet /fleet
COPY --from=build --chown=65532:65532 /out/var/lib/fleet /var/lib/fleet
USER 65532:65532
WORKDIR /var/lib/fleet
ENV FLEET_HOME=/var/lib/fleet
ENTRYPOINT ["/fleet"]
