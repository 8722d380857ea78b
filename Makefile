# Engines that scripts/engines.sh installed come before the system's.
export PATH := $(CURDIR)/.engines/bin:$(PATH):$(CURDIR)/.tools/bin
# go-nvml's headers warn about their own deprecated functions.
export CGO_CFLAGS ?= -O2 -g -Wno-deprecated-declarations
# The linter's cache names files by absolute path, so one shared with another checkout reports that checkout's files.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.tools/lint-cache

VERSION := $(shell git describe --tags --long --always --dirty --abbrev=12 2>/dev/null || echo development)
PREFIX ?= /usr/local
WEB := dashboards/web

.PHONY: build install dist charts openapi engines demo test lint bench gpu-check

build: charts
	go build -ldflags "-X main.version=$(VERSION)" -o bin/gatehouse ./cmd/gatehouse
	@scripts/licences.sh >bin/THIRD-PARTY-LICENSES

# Under sudo it installs what `make build` left, since root may have no Go and should own nothing here.
install: $(if $(SUDO_USER),,build)
	scripts/install.sh "$(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

dist: build
	scripts/dist.sh

charts:
	@scripts/charts.sh

openapi:
	@internal/githubtest/openapi/install.sh

engines:
	@scripts/engines.sh

demo: engines
	@$(MAKE) --no-print-directory build
	bin/gatehouse demo

test: engines
	@$(MAKE) --no-print-directory charts openapi
	go test -timeout 25m ./...

lint: charts
	golangci-lint run ./...
	cd $(WEB) && npm run --silent lint && npm run --silent typecheck
	scripts/lint-native.sh
	scripts/lint-python.sh
	shellcheck .ci/run scripts/*.sh action/*.sh .github/*.sh internal/githubtest/openapi/install.sh
	actionlint

bench: charts
	go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 60m ./...

gpu-check: build
	scripts/gpu-check.sh
