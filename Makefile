GO ?= go
DIST ?= dist
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
LINT_VERSION := 2.12.2

# Paths and version-control stamps would change the binary's identity, which is part of every cache key.
BUILD_FLAGS := -trimpath -buildvcs=false -ldflags='-s -w'

# RACE=1 tests with the race detector, which needs a C compiler and several times as long.
GO_TEST = $(if $(RACE),CGO_ENABLED=1 $(GO) test -race -timeout 40m,CGO_ENABLED=0 $(GO) test) -trimpath

# conda-forge's build calls its version "(devel)", so there the package's record is read instead.
LINT_ON_PATH = $(realpath $(shell command -v golangci-lint))
LINT_IS_PINNED = $(and $(LINT_ON_PATH),$(or \
	$(filter $(LINT_VERSION) v$(LINT_VERSION),$(shell golangci-lint version --short)), \
	$(wildcard $(dir $(LINT_ON_PATH))../conda-meta/golangci-lint-$(LINT_VERSION)-*.json)))
LINT_BUILT := bin/tools/$(LINT_VERSION)/golangci-lint

PYTHON_FILES = $(shell git ls-files '*.py')

.PHONY: dist bench-go test-cross lint-python lint-r build install demo picture test test-integration stress lint lint-version bench bench-tests calibrate audit generate

build:
	CGO_ENABLED=0 $(GO) build $(BUILD_FLAGS) -o bin/ccaflow ./runner/cmd/ccaflow

# Installs into PREFIX/bin if PREFIX is given, and otherwise where go install does.
install:
	$(if $(PREFIX),GOBIN="$(if $(filter /% ~%,$(firstword $(PREFIX))),,$(CURDIR)/)$(patsubst ~/%,$(HOME)/%,$(PREFIX))/bin") \
	CGO_ENABLED=0 $(GO) install $(BUILD_FLAGS) ./runner/cmd/ccaflow

# For example, TARGETS=linux/amd64.
dist: build
	GO=$(GO) sh scripts/dist.sh $(DIST) $(TARGETS)

demo: build
	bin/ccaflow run workflows/quickstart.yaml

# The README's picture of the quickstart's report. Needs chromium, and Arial or Liberation Sans.
picture:
	CCAFLOW_SCREENSHOTS="$(CURDIR)/bin/screenshots" CGO_ENABLED=0 $(GO) test -trimpath -count 1 -tags integration \
		-run '^TestIntegrationReports$$/^quickstart$$' ./runner/cmd/ccaflow
	install -m 644 bin/screenshots/quickstart-top.png docs/report.png

test:
	$(GO_TEST) ./...

test-integration:
	CGO_ENABLED=0 $(GO) test -trimpath -timeout 40m -tags integration -run '^TestIntegration' ./...

# Linux only. It mounts small disks in a private namespace.
stress:
	CGO_ENABLED=0 $(GO) test -trimpath -count 1 -timeout 30m -v -run '^TestStress' ./runner/cmd/ccaflow -stress

lint:
	$(if $(LINT_IS_PINNED),golangci-lint,$(MAKE) -s $(LINT_BUILT) && $(LINT_BUILT)) run ./...

lint-python:
	ruff check $(PYTHON_FILES) && ruff format --check $(PYTHON_FILES)
	mypy --config-file sdk/python/pyproject.toml sdk/python/src $(filter-out sdk/% runner/table/testdata/% %/test_plugin.py %/test_shapes.py,$(PYTHON_FILES))

lint-r:
	sh scripts/lint-r.sh

lint-version:
	@echo $(LINT_VERSION)

$(LINT_BUILT):
	GOBIN="$(CURDIR)/$(@D)" $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

# For example, RACE_FLAGS='--only grid --repeats 5'; -h lists the flags.
PEERS ?= bin/tools/conda-peers
bench: build $(PEERS) bench-tests
	PATH="$(abspath $(PEERS))/bin:$$PATH" python bench/race.py $(RACE_FLAGS)

# For example, STUDY_FLAGS='--only pls omics --whole'.
bench-tests: build $(PEERS)
	PATH="$(abspath $(PEERS))/bin:$$PATH" python bench/studies.py $(STUDY_FLAGS)

$(PEERS):
	micromamba create -q -y -p $@ --override-channels -c conda-forge \
		python=3.12 numpy scipy scikit-learn 'libblas=*=*openblas' py-xgboost-cpu r-base r-pma

# The NEON kernel, under qemu-user, and builds for the other systems.
test-cross:
	GOARCH=arm64 CGO_ENABLED=0 $(GO) test -trimpath -exec qemu-aarch64 ./sdk/numeric/...
	for target in darwin/arm64 windows/amd64; do \
		GOOS=$${target%/*} GOARCH=$${target#*/} CGO_ENABLED=0 $(GO) build $(BUILD_FLAGS) -o /dev/null ./runner/cmd/ccaflow || exit; done

BENCH ?= .
bench-go:
	CGO_ENABLED=0 $(GO) test -trimpath -p 1 -cpu 1 -run '^$$' -bench '$(BENCH)' -benchmem ./...

# For example, CALIBRATE='-rows sites,poor -method simple'; -h lists the flags.
calibrate: build
	CGO_ENABLED=0 $(GO) run -trimpath ./bench/calibration/cmd/calibrate $(CALIBRATE)

# For example, AUDIT='-generator nulls -count 500 -seed 7 -with missed-visit'; -h lists the flags.
audit: build
	CGO_ENABLED=0 $(GO) run -trimpath ./bench/audit/cmd/audit $(AUDIT)

generate:
	$(GO) generate ./...
