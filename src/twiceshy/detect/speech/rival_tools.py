"""The tools and other named things that rules mention, and which are alternatives to which."""

# Each line lists rivals, of which only one is used at a time. After the colon: their purpose.
_LINES = """
npm pnpm yarn bun: install dependency package manager manage script command
npx pnpx bunx: command
pip uv poetry pipenv pdm conda mamba hatch pixi: install dependency package manager manage python
maven gradle: build
jest vitest mocha: test
pytest unittest: test
playwright cypress selenium puppeteer: test
eslint biome oxlint: lint
flake8 pylint ruff: lint
mypy pyright: type check
webpack vite rollup esbuild: build bundle
docker podman: container
grep rg ripgrep: search
bash zsh powershell pwsh: command shell script
axios fetch: request
moment dayjs date-fns luxon: date
redux zustand mobx jotai: state
vuex pinia: state
requests httpx aiohttp: http
pandas polars:
mysql postgres postgresql sqlite: database
tab space: indent indentation
camelcase snake_case kebab-case pascalcase: name
chinese english japanese korean german french spanish portuguese russian italian:
simplified traditional:
"""
_FAMILIES = [
    [frozenset(part.split()) for part in line.split(":")] for line in _LINES.strip().splitlines()
]
# Also ordinary words, so the classifier sees them as they are.
_EVERYDAY = "fetch moment requests hatch space tab simplified traditional"
_OTHERS = """
angular ansible brew cargo cmake curl deno django fastapi flask gh git github gitlab gofmt helm
java javascript jq json kotlin kubectl kubernetes makefile mise nextjs node nvm php prettier prisma
python python3 react redis ruby rust sed sql sudo svelte swift tailwind terraform tmux toml tsc
typescript venv vue wget yaml
"""
RIVALS = {name: names - {name} for names, _ in _FAMILIES for name in names}
PURPOSES = {name: purposes for names, purposes in _FAMILIES for name in names}
THINGS = frozenset({*RIVALS, *_OTHERS.split()}) - set(_EVERYDAY.split())
