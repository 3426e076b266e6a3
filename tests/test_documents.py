"""The docstrings' examples, the example scripts and the manual's code all run."""

import doctest
import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from PIL import Image

import sklbp
from sklbp import datasets, feature, learn, plot

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
# The example that needs napari is driven by .ci/napari.
EXAMPLES = {path.name for path in ROOT.glob("examples/*.py")} - {"draw_in_napari.py"}
MODULES = datasets, feature, learn, plot
PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]


@pytest.fixture(autouse=True)
def _no_windows(monkeypatch, tmp_path):
    monkeypatch.setattr(
        plt, "show", lambda: [plt.figure(n).canvas.draw() for n in plt.get_fignums()]
    )
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")
    sklbp.unregister()


@pytest.fixture
def _folder_of_classes():
    for index, (image, label) in enumerate(
        zip(*datasets.load_textures(n_per_class=6), strict=True)
    ):
        Path("textures", label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(Path("textures", label, f"{index}.png"))


def run_example(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


@pytest.mark.parametrize("public", [*PUBLIC, sklbp.register], ids=lambda public: public.__name__)
def test_docstring_examples(public):
    assert not re.search(r"\{[a-z]+\}", public.__doc__)
    test = doctest.DocTestParser().get_doctest(public.__doc__, {}, public.__name__, None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert results.attempted
    assert not results.failed


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_example_scripts(name, monkeypatch, capsys):
    run_example(monkeypatch, name)
    assert capsys.readouterr().out or plt.get_fignums()


@pytest.mark.usefixtures("_folder_of_classes")
@pytest.mark.parametrize("arguments", [(), ("textures",)])
def test_the_quick_start_is_accurate(arguments, monkeypatch, capsys):
    run_example(monkeypatch, "quick_start.py", *arguments)
    assert float(re.search(r"([\d.]+)%", capsys.readouterr().out)[1]) > 95


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_pages_code_runs_in_an_empty_folder_and_its_links_lead_somewhere(page):
    text, names = page.read_text(encoding="utf-8"), {}
    assert list(Path.cwd().iterdir()) == []
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, names)
    links = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    if page.parent.name == "guides":
        assert plt.get_fignums()


def test_the_api_page_lists_every_public_name_and_no_other():
    listed = set()
    for section in (ROOT / "docs" / "api.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        module = section.split("`")[1]
        listed |= {(module, name) for name in re.findall(r"^\| `(\w+)` \| \S", section, re.M)}
    public = {(module.__name__, name) for module in MODULES for name in module.__all__}
    public |= {("sklbp", name) for name in sklbp.__all__ if callable(getattr(sklbp, name))}
    assert listed == public
