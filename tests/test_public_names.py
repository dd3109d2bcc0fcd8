import ast
from pathlib import Path

import riskcard


def test_type_checkers_see_the_names_that_load_lazily():
    stub = ast.parse(Path(riskcard.__file__).with_suffix(".pyi").read_text())
    homes = {name.asname: line.module for line in stub.body for name in line.names}
    assert homes == {name: getattr(riskcard, name).__module__ for name in riskcard.__all__}
