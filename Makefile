# The Linux CPUs that bin/muster carries an agent for. Others: arm ppc64le s390x riscv64 386.
AGENTS ?= amd64 arm64
# What `make dist` builds. The version is the tag, with the commit after a + when that is not the tagged one.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --always | sed -E 's/^[0-9a-f]+$$/0.0.0+g&/; s/^v//; s/-([0-9]+)-g/+\1.g/')
# Extra flags for `go test`, such as -race.
TEST_FLAGS ?=
# Decides where `make test-faults` puts its faults.
SEED ?= 1
# How many playbooks `make test-generated` compares in each profile.
SEEDS ?= 1000
# The lab hosts of `make test-systems`.
SYSTEMS ?= debian11:systemd,debian12:systemd,debian13:systemd,selinux,rust,rpm8,rpm,dnf5,zypper
# What `make bench` times; see test/lab/bench.
HOSTS ?= 10
WORKLOAD ?= test/lab/workloads/converge/site.yml
ENGINES ?= floor ansible bin/muster

# Tests start themselves as agents, and the race detector would hold each of them for a second.
export GORACE = atexit_sleep_ms=0

# Builds, tests and the linter compile alike, so that they share one build cache. Only the race detector needs cgo.
export GOFLAGS += -trimpath
export CGO_ENABLED = $(if $(findstring -race,$(TEST_FLAGS)),1,0)

BUILD = CGO_ENABLED=0 go build -ldflags='-s -w'
AGENT_BINARIES = $(AGENTS:%=bin/agents/linux-%)
PYTHON_SOURCES = $(shell find internal examples test/lab test/generated test/projects -name '*.py' -not -path '*/testdata/*')

.PHONY: build build-race provider agents test test-integration test-app test-systems test-generated test-faults dist test-dist lint bench vulncheck clean $(AGENT_BINARIES)

build: agents
	$(BUILD) -tags agents -o bin/muster ./cmd/muster

# What the tests run under -race. It serves local connections itself; the agents that it installs stay static.
build-race: agents
	CGO_ENABLED=1 go build -race -ldflags='-s -w' -tags agents -o bin/race/muster ./cmd/muster

provider: agents
	$(BUILD) -tags agents -o bin/terraform-provider-muster ./cmd/terraform-provider-muster

agents: $(AGENT_BINARIES)
	GOOS= GOARCH= CGO_ENABLED=0 go run ./internal/connect/remote/agents/pack internal/connect/remote/agents/packed $^

# Without the commit in it, an agent keeps its hash, and its place in the hosts' caches, until its code changes.
$(AGENT_BINARIES): bin/agents/linux-%:
	GOOS=linux GOARCH=$* $(BUILD) -buildvcs=false -o $@ ./cmd/muster-agent

dist:
	$(MAKE) agents AGENTS='amd64 arm64 arm ppc64le s390x riscv64'
	packaging/dist $(VERSION) $(PLATFORMS)

test:
	go test $(TEST_FLAGS) ./...

# Needs root and `test/lab/lab setup`. Runs the packages that have integration tests, but for test-app's.
test-integration:
	go test -tags integration -timeout 15m $(TEST_FLAGS) \
		$$(grep -rl --include='*_test.go' '^//go:build integration' . | sed 's|/[^/]*$$||' | sort -u | grep -vx ./test/app)

# Needs the same, with docker-registry and OpenTofu's tofu in PATH.
test-app:
	go test -tags integration -timeout 10m -parallel 8 $(TEST_FLAGS) ./test/app

# Runs the modules' parity cases on each kind of lab host.
test-systems:
	go test -tags integration -count=1 -timeout 60m -parallel 2 ./test/parity -run TestSystemCases -systems $(SYSTEMS)

# Runs generated playbooks under muster and under the reference Ansibles, with looking ahead on and off, and interrupted and resumed.
test-generated:
	go test -count=1 -timeout 0 ./test/generated -run 'TestAgainstAnsible|TestLookingAhead|TestResuming' -seeds $(SEEDS) -seeds-on-hosts $(SEEDS)

# Disturbs 200 runs with faults at random points and resumes each, and then 36 that are run again from their start.
test-faults:
	go test -tags integration -count=1 -timeout 60m -parallel 4 -v ./test/faults -run TestSeededFaults -trials 200 -fleets 4 -seed $(SEED)
	go test -tags integration -count=1 -timeout 60m -parallel 4 ./test/faults -run TestSeededFaults -trials 36 -fleets 4 -seed $(SEED) -resume=false

# Installs what `make dist` has left, and a build of the last commit, and runs each against an arm64 host.
test-dist:
	go test -tags dist -count=1 -timeout 30m ./test/dist

# The linter's cache holds paths, so one that two checkouts share reports the other's files.
lint:
	GOLANGCI_LINT_CACHE=$(CURDIR)/.golangci_cache golangci-lint run --allow-serial-runners
	ruff check .
	$(if $(PYTHON_SOURCES),mypy $(PYTHON_SOURCES))

bench: build
	test/lab/bench $(HOSTS) $(WORKLOAD) $(ENGINES)

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...

clean:
	rm -rf bin dist internal/connect/remote/agents/packed
