import json

import pytest

from tests.anchors.shop import FILES, change, remember, state
from tests.support.scripted import Scripted


class Judge(Scripted):
    def __init__(self, holds, *quotes, usd=0.01):
        super().__init__(usd=usd)
        self.said = {"reason": "It looked.", "holds": holds, "quotes": quotes}

    def answer(self, input, schema):
        return self.said

    def recheck(self, device, cwd):
        with self.installed():
            return device.run("verify", "--recheck", "--model", "anthropic", cwd=cwd)


@pytest.fixture
def shop(laptop):
    shop = laptop.checkout(files=FILES)
    remember(laptop, shop)
    change(shop / "cart.py", "gross", "taxed")
    return shop


def test_a_true_quote_restores_a_memory_until_the_code_changes_again(laptop, shop):
    judge = Judge(True, "RETURN  math.ceil(taxed)")
    assert "1 verified" in judge.recheck(laptop, shop).out
    assert "stale" not in laptop.run("context", cwd=shop).out
    change(shop / "cart.py", "ceil", "floor")
    assert state(laptop, shop) == "stale"


@pytest.mark.parametrize(
    "said", [(True, "return math.ceil(gross)"), (True, "ceil"), (True,), (False, "import math")]
)
def test_any_other_answer_leaves_it_stale_and_is_not_paid_for_twice(laptop, shop, said):
    judge = Judge(*said)
    judge.recheck(laptop, shop)
    judge.recheck(laptop, shop)
    assert (state(laptop, shop), len(judge.requests)) == ("stale", 1)


def test_the_cap_holds(laptop, shop):
    judge = Judge(True, "import math", usd=1000)
    assert "spending cap" in judge.recheck(laptop, shop).err
    assert not judge.requests


def test_the_caller_can_answer_and_sees_no_secret(laptop, shop, tmp_path):
    secret = "ghp_" + "aB3dE6gH9" * 4
    change(shop / "cart.py", "RATE = 0.2", f'RATE, TOKEN = 0.2, "{secret}"')
    arguments = ("verify", "--recheck", "--answers", tmp_path / "answers")
    assert laptop.run(*arguments, cwd=shop, check=False).status == 75
    (request,) = (tmp_path / "answers").iterdir()
    assert "REDACTED" in request.read_text()
    assert secret not in request.read_text()
    answer = request.with_name(request.name.replace("request", "answer"))
    answer.write_text(json.dumps(Judge(True, "math.ceil(taxed)").said))
    assert laptop.json(*arguments, cwd=shop)[0]["recheck"]["restored"]


def test_without_a_model_it_says_so(laptop, shop):
    assert "needs a model" in laptop.fails("verify", "--recheck", cwd=shop)
