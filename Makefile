# Programs already on PATH win; scripts/tools.sh puts the missing ones in .tools.
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: build demo demo-web test lint

build:
	go build -o bin/plangate ./cmd/plangate

demo: build
	@scripts/tools.sh demo
	@bin/plangate demo

demo-web: build
	@scripts/tools.sh demo
	@bin/plangate demo --web

test:
	@scripts/tools.sh test
	go test -timeout 14m ./...

lint:
	@scripts/tools.sh lint
	go vet ./...
	env golangci-lint run ./...
