PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of Python processes, which should not each compile the source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo dist publish docs test test-quick lint fuzz scenes explained lines bought safety bench soak loadtest

# Each stamp installs one extra of pyproject.toml, at the versions in constraints.txt.
.PRECIOUS: .venv/.%
.venv/.%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[$*]'
	touch $@

demo: .venv/.demo
	$(BIN)/vc-admission demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

fuzz: .venv/.dev
	$(BIN)/python -m tests.fuzz $(ARGS)

scenes: .venv/.dev
	$(BIN)/python -m tests.volcano.scheduler $(ARGS)

explained: .venv/.dev
	$(BIN)/python -m tests.explain.generated $(ARGS)

lines: .venv/.dev
	$(BIN)/python -m tests.views.generated $(ARGS)

bought: .venv/.dev
	$(BIN)/python -m tests.scale_up.generated $(ARGS)

safety: .venv/.dev
	$(BIN)/python -m tests.safety $(ARGS)

test-quick: .venv/.dev
	$(BIN)/pytest -n 2 -m "not (api_server or peers or slow)" -rf $(ARGS)

docs: .venv/.dev
	$(BIN)/python -m tests.docs.version
	$(BIN)/python -m tests.docs.reference
	$(BIN)/python -m tests.manifests.generated
	$(BIN)/python -m tests.manifests.kustomize_files

# These take IMAGE, RELEASE_URL and TAG from the environment or the command line. See CONTRIBUTING.md.
dist: .venv/.dev
	rm -rf dist
	$(BIN)/python .ci/dist.py --out=dist --image="$$IMAGE" --release-url="$$RELEASE_URL" --tag="$$TAG"

publish: dist
	test -n "$$IMAGE" && test -n "$$TAG"
	printenv REGISTRY_PASSWORD | docker login --username "$$REGISTRY_USER" --password-stdin "$${IMAGE%%/*}"
	docker build --tag "$$IMAGE:$${TAG#v}" .
	docker push "$$IMAGE:$${TAG#v}"
	gh release create "$$TAG" --verify-tag --notes "CHANGELOG.md says what is new, and how to upgrade." dist/*

bench: .venv/.load
	$(BIN)/python -m loadtests.bench $(ARGS)

soak: .venv/.load
	$(BIN)/python -m loadtests.soak $(ARGS)

loadtest: .venv/.load
	$(BIN)/python -m loadtests.locustfiles $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy .ci/dist.py
	$(BIN)/lint-imports
