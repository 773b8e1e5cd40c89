# An image for `kubectl debug node`. See docs/live.md.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /nodefit ./cmd/nodefit

# BusyBox gives a shell and chroot. The kubelet's files are readable by root alone.
FROM busybox:1.37
COPY --from=build /nodefit /usr/local/bin/nodefit
CMD ["nodefit", "node", "--host-root", "/host"]
