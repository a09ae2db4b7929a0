PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PYTHONS := 3.11 3.12 3.13 3.14
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin
SWAGGER_UI := swagger-ui-dist@5.36.0
ECHARTS := echarts@6.1.0
ECHARTS_FILES := LICENSE NOTICE licenses/LICENSE-d3 dist/echarts.common.min.js
SWAGGER_FILES := LICENSE NOTICE swagger-ui.css swagger-ui-bundle.js swagger-ui-bundle.js.LICENSE.txt

.PHONY: demo install test test-slow lint wheels constraints swagger-ui echarts

demo: install
	$(BIN)/brandtide demo

install: $(INSTALLED)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'not slow'

# Many of these wait for a server, so a third process keeps two cores busy.
test-slow: install
	$(BIN)/pytest --numprocesses 3 --dist loadfile -m slow

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "brandtide needs Python 3.11 or newer: set PYTHON.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

# Check that every dependency has a wheel on each supported system, so that no user needs a compiler.
wheels: install
	@for python in $(PYTHONS); do for platform in $(PLATFORMS); do echo $$python $$platform; \
	MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile pyproject.toml --extra dev --constraint constraints.txt --quiet \
	--only-binary :all: --python-version $$python --python-platform $$platform > /dev/null || exit; done; done

# Pin what .venv holds now. torch goes without its +cpu, a label that only some platforms' builds bear.
# Celery and kombu pin the three that are left out.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -Ev '^(packaging|python-dateutil|redis)==' > constraints.txt

# The API's docs page is served from these files, so that it needs no other host.
swagger-ui:
	npm pack --silent $(SWAGGER_UI)
	tar -xzf swagger-ui-dist-*.tgz -C service/api/docs/vendor --strip-components 1 $(SWAGGER_FILES:%=package/%)
	rm swagger-ui-dist-*.tgz

# And the dashboard's charts are drawn by these.
echarts:
	npm pack --silent $(ECHARTS)
	tar -xzf echarts-*.tgz -C service/dashboard/static/vendor --transform 's|.*/||' $(ECHARTS_FILES:%=package/%)
	rm echarts-*.tgz
