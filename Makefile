# Programs already on PATH win; scripts/tools.sh puts the missing ones in .tools.
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: build demo demo-web test-short test test-all slow-tools soak bench lint dist dist-check

build:
	go build -o bin/plangate ./cmd/plangate

demo: build
	@scripts/tools.sh demo
	@bin/plangate demo

demo-web: build
	@scripts/tools.sh demo
	@bin/plangate demo --web

# `make lint` runs go vet. Go's cache of results cannot see the tools change, hence -count.
GO_TEST = go test -vet=off -count 1 -parallel 4 -timeout 20m
SLOW_LIST = bin/slow-tests

test-short:
	go test -vet=off -short -race ./...

test:
	@scripts/tools.sh test
	@mkdir -p bin && rm -f $(SLOW_LIST)
	PLANGATE_TEST_SLOW_LIST="$(CURDIR)/$(SLOW_LIST)" $(GO_TEST) ./...

# After `make test`, the tests that it skipped and listed.
test-all: slow-tools test
	PLANGATE_TEST_ALL=1 $(GO_TEST) -run "$$(cut -f2 $(SLOW_LIST) | paste -sd '|' -)" $$(cut -f1 $(SLOW_LIST) | sort -u)

slow-tools:
	@scripts/tools.sh system
	@scripts/tools.sh test-all
	@scripts/debian-host.sh

# The long fault run: make soak KILLS=500 SEED=7
KILLS ?= 200
SEED ?= $(shell date +%s)
soak:
	@scripts/tools.sh test
	PLANGATE_TEST_ALL=1 go test -count 1 -v -timeout 0 -run '^TestSoak$$' ./internal/testbed/scenario -soak.kills $(KILLS) -soak.seed $(SEED)

# Each row beside its baseline: make bench ROWS='card|check' ROUNDS=5. The check row needs jq and GNU time.
ROWS ?= .
ROUNDS ?= 3
bench:
	CGO_ENABLED=0 go build -o bin/plangate-static ./cmd/plangate
	@scripts/tools.sh bench
	@cd internal/testbed/bench && PLANGATE_TEST_ALL=1 go test -timeout 0 -benchtime 1x -bench '(?i)($(ROWS))' -bench.rounds $(ROUNDS) -bench.binary '$(CURDIR)/bin/plangate-static'

# The linter's cache holds absolute paths, so one shared with a checkout that has gone gives false findings.
lint:
	@scripts/tools.sh lint
	go vet ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" golangci-lint run ./...
	ruff check
	ruff format --check
	mypy

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	@scripts/dist.sh "$(VERSION)" $(PLATFORMS)

dist-check: dist
	@scripts/tools.sh demo
	@scripts/dist-check.sh "$(VERSION)"
