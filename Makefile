# make test     install what the tests need (it says what, first), then run them all
# make lint     the same for the linters, the build without cgo and the arm64 cross-build
# make build    put the programs in bin/
# make gazebo   fly in headless Gazebo, without ROS; FLAGS="--wind turbulence --load" passes flags on
# make dist     put a release archive in dist/

# Gazebo and the linters are installed here, outside the checkout.
export PRODR_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/prodr
# Last, so that a Gazebo of the system's or of ROS's wins, as does every other program.
export PATH := $(PATH):$(PRODR_CACHE)/gz/bin

# Property tests draw the same cases every time; RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

# Build tags for the system's libraries. Expanded in each recipe, after .ci/install.
DDS_TAG = $$(g++ -print-file-name=libfastdds.so | grep -q / && echo fastdds3)
ZENOH_TAG = $$(pkg-config --exists zenohc && echo zenoh)
# Tests and linters use the zenoh-c in the cache, if there is one.
WITH_ZENOH = export PKG_CONFIG_PATH=$(PRODR_CACHE)/zenoh/lib/pkgconfig:$$PKG_CONFIG_PATH LD_LIBRARY_PATH=$(PRODR_CACHE)/zenoh/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH};

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LINT := $(PRODR_CACHE)/lint/bin
PYTHON = $(shell git ls-files '*.py')

.PHONY: test lint build gazebo dist clean
.NOTPARALLEL:

# sim/simnode is named first because it takes longest, and Gazebo leaves a core free for the others.
test:
	@.ci/install test
	go test -tags "$(DDS_TAG)" -timeout 30m ./sim/simnode ./...
	go test -tags "$(DDS_TAG)" -timeout 30m -short -race ./node/...
	$(WITH_ZENOH) if [ "$(ZENOH_TAG)" ]; then \
	  RMW_IMPLEMENTATION=rmw_zenoh_cpp go test -tags "$(DDS_TAG),zenoh" -timeout 30m -short ./node ./node/ros ./node/internal/zenoh; fi

lint:
	@.ci/install lint
	$(WITH_ZENOH) go vet -tags "$(DDS_TAG),$(ZENOH_TAG)" ./...
	CGO_ENABLED=0 go build ./...
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -o /dev/null ./cmd/prodr
	$(WITH_ZENOH) $(PRODR_CACHE)/golangci-lint/golangci-lint run --build-tags "$(DDS_TAG),$(ZENOH_TAG)"
	$(LINT)/ruff check --line-length 120 --extend-select ANN,B,I --config 'lint.isort.known-third-party = ["launch"]' $(PYTHON)
	$(LINT)/mypy --disallow-untyped-defs --ignore-missing-imports --scripts-are-modules --no-namespace-packages $(PYTHON)
	$(LINT)/tally lint --slow-checks off --ignore 'tally/*' docker/Dockerfile

build:
	@.ci/install build
	go build -tags "$(DDS_TAG),$(ZENOH_TAG)" -ldflags "-X main.version=$(VERSION)" -o bin/ ./cmd/...

gazebo:
	@.ci/install gazebo
	CGO_ENABLED=0 go run ./cmd/prodr gazebo fly $(FLAGS)

dist:
	@.ci/install build
	GOFLAGS="$$GOFLAGS -tags=$(DDS_TAG)" scripts/dist.sh $(VERSION)

clean:
	rm -rf bin dist
