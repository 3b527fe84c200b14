# Each target installs what it needs (see .ci/setup). `make help` lists them.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.NOTPARALLEL:

SYSTEM := $(shell uname)
EXE := $(if $(filter MINGW% MSYS%,$(SYSTEM)),.exe)
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
FUZZTIME ?= 10s
SHARED ?= ../shared

export RAPID_SEED ?= 1
export MCPTRAY_TEST_NPM ?= $(CURDIR)/.tools/npm
# Results that another checkout left in a shared cache name its files, and escape the exclusions.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
export PATH := $(CURDIR)/.tools/bin:$(PATH)
WITH_NODE := PATH="$$MCPTRAY_TEST_NPM/node_modules/.bin:$$PATH"
WITH_DESKTOP := $(if $(filter Linux,$(SYSTEM)),.ci/desktop/with-desktop)

GO_BUILD := go build -trimpath -ldflags='-s -w'
# Folders are listed so that a deleted file counts as a change.
SOURCES := go.mod go.sum FyneApp.toml $(wildcard *.go) \
	$(shell find app assets auth discovery pattern tray -name testdata -prune -o ! -name '*_test.go' -print)

.PHONY: build run install test lint cross conformance test-clients test-installed test-upgrade fuzz check-shared bench bench-wide bench-desktop gatebench package clean help

build: bin/mcptray$(EXE) bin/mcptray-window$(EXE) ## build both programs into bin/

# Only the macOS tray icon needs cgo.
bin/mcptray$(EXE): $(SOURCES)
	CGO_ENABLED=$(if $(filter Darwin,$(SYSTEM)),1,0) $(GO_BUILD) -o $@ .
	@touch $@

bin/mcptray-window$(EXE): $(SOURCES)
	@.ci/setup build
	CGO_ENABLED=1 $(GO_BUILD) -o $@ ./tray/mcptray-window
	@touch $@

run: build ## build, then start the app
	bin/mcptray

install: build ## install under PREFIX (staged in DESTDIR, if set)
	.ci/install "$(PREFIX)" "$(DESTDIR)"

test: ## run the tests with the race detector, on a private desktop on Linux
	@.ci/setup build desktop npm uv musl
	$(WITH_NODE) $(WITH_DESKTOP) go test -race -timeout 30m ./...
	cd .ci/gatebench && go test ./...
	@command -v uv >/dev/null || echo "skipped: the tests of Python packages, because uv is not installed"

lint: ## run golangci-lint, go vet and actionlint
	@.ci/setup build golangci-lint actionlint
	golangci-lint run ./...
	go vet ./...
	cd .ci/gatebench && golangci-lint run ./...
	actionlint .github/workflows/*.yml

cross: ## build and vet for Windows and macOS
	@.ci/setup windows
	.ci/cross

conformance: bin/mcptray$(EXE) ## run the official MCP conformance suite through the gateway
	@.ci/setup npm
	$(WITH_NODE) .ci/conformance
	$(WITH_NODE) .ci/conformance-client

test-clients: bin/mcptray$(EXE) ## run real MCP clients before and after a migration
	@.ci/setup desktop npm
	$(WITH_NODE) .ci/real-clients
	go test ./app/clients -count=1 -run SavesInPlace -edits 2000

test-installed: ## run the main job on a private desktop with the mcptray under PREFIX
	@.ci/setup desktop npm
	MCPTRAY_TEST_INSTALLED="$(PREFIX)/bin/mcptray" $(WITH_NODE) go test -count=1 -v ./tray ./app/tests/mainjob \
		-run 'TestMainJob|TestInstalled|TestDroppedServer|TestSecretRests'

test-upgrade: build ## as root: install this version's .deb over a running 0.1.0, on a private copy of the system
	@.ci/setup desktop npm
	$(WITH_NODE) .ci/upgrade

fuzz: ## run each fuzz target for FUZZTIME
	.ci/fuzz $(FUZZTIME)

check-shared: bin/mcptray$(EXE) ## check against the third-party samples in SHARED
	"$(SHARED)/descriptors/score" bin/mcptray --min 29
	MCPTRAY_TEST_SHARED="$$(cd "$(SHARED)" && pwd)" go test ./app/clients ./pattern

gatebench:
	go -C .ci/gatebench build -o ../../.tools/bin/gatebench

bench: bin/mcptray gatebench ## measure the speed goals; BENCH holds flags for gatebench compare
	.tools/bin/gatebench servers -mcptray bin/mcptray $(BENCH)
	.tools/bin/gatebench compare -mcptray bin/mcptray $(BENCH)

bench-wide: bin/mcptray gatebench ## time every feature at two sizes; BENCH holds flags for gatebench wide
	.tools/bin/gatebench wide -mcptray bin/mcptray $(BENCH)

bench-desktop: build gatebench ## time the tray and the window on a private desktop
	@.ci/setup desktop
	.ci/desktop/with-desktop .ci/bench-desktop

package: build ## build this system's packages into dist/; on Linux, the Windows zip too
	.ci/package

clean: ## remove bin/ and dist/
	rm -rf bin dist

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "%-16s%s\n", $$1, $$2 }'
