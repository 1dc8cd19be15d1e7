"""Skills that `offline` pieces together, and what a model makes of them."""

import pytest

from tests.support.scripted import Scripted, candidate, conflicts_with, same_as

DEPLOY = ["flowctl freeze shop", "cargo run --bin migrate"]
BETTER = candidate(
    "1. Freeze the flow.\n2. Migrate.",
    "flowctl freeze shop",
    "technique",
    title="Migrate under a freeze",
    how="Use when the schema changes.",
)


def work(device, shop, day, commands):
    """A pair is a command with its failure."""
    session = device.session(shop, "the post for Friday is late", at=f"{day}T10:00Z")
    for command in commands:
        if isinstance(command, str):
            session.command(command)
        else:
            session.command(*command, failed=True)


def proposed(device, shop, *days):
    for day, commands in enumerate(days, 1):
        work(device, shop, f"2026-03-0{day}", commands)
    device.run("consolidate")
    return device.json("proposals")


@pytest.mark.parametrize(
    "commands",
    [
        ["sed -n 10,14p Header.vue | hexdump -C", "wrap yarn test", "od -c leaf.svg"],
        ["cloudctl --version", "cloudctl whoami", "git reset --soft HEAD~1", "forge auth status"],
        ["corepack pnpm exec vitest run", "wrap git status", "fnm exec --using=22 -- pnpm lint"],
        ["p=src/cart.ts; nl $p", "q=src/till.ts; for f in $q; do\ncat $f\ndone"],
        ["kubectl get pods", "docker logs web", "forge api repos/robin/shop/reviews/12"],
        ["flowctl freeze shop", *(f"cat {n}.txt" for n in range(9)), "imgopt logo.png"],
    ],
)
def test_programs_that_merely_ran_on_two_days_make_no_skill(laptop, shop, commands):
    assert proposed(laptop, shop, commands, commands) == []


def test_a_skill_has_the_steps_that_both_sessions_ran_and_no_others(laptop, shop):
    first = ["bumpver 1.2.0", "uv build", ("shipit --to prod", "no such target"), "ls dist"]
    first += ["shipit --channel north dist", "rm notes.txt", "shipit --channel north dist"]
    second = ["uv sync", "bumpver 1.3.0", "uv build", "shipit --channel south dist", "git push"]
    (skill,) = proposed(laptop, shop, first, second)
    assert skill["title"] == "bumpver-then-shipit"
    assert skill["text"].splitlines() == [
        "Use when a task calls for bumpver, shipit.",
        "",
        "1. Run `bumpver <version>`",
        "2. Run `uv build`",
        "3. Run `shipit --channel <value> dist`",
    ]


def test_a_failure_is_charged_to_the_command_that_it_names(laptop, shop):
    commands = ["imgopt logo.png", (DEPLOY[0], "imgopt: command not found"), DEPLOY[1]]
    (skill,) = proposed(laptop, shop, commands, commands)
    assert "imgopt" not in skill["text"] and DEPLOY[0] in skill["text"]


def test_a_third_session_can_add_a_step_but_takes_none_away(laptop, shop):
    full = [DEPLOY[0], "warmup cache", DEPLOY[1]]
    (skill,) = proposed(laptop, shop, DEPLOY, full, full, DEPLOY)
    assert "2. Run `warmup cache`" in skill["text"]


@pytest.mark.parametrize("text", ["", "1. Freeze the flow.\n2. Migrate.\n3. Thaw."])
def test_a_models_name_and_description_take_over(laptop, shop, text):
    (crude,) = proposed(laptop, shop, DEPLOY, DEPLOY)

    def judge(each, known):
        return same_as("1. ")(each, known) | {"text": text}

    Scripted({"flowctl": [BETTER]}, judge).consolidate(laptop)
    (skill,) = laptop.json("proposals")
    assert (skill["id"], skill["title"]) == (crude["id"], "migrate-under-a-freeze")
    assert skill["text"] == f"{BETTER['how']}\n\n{text or BETTER['text']}"


def test_an_accepted_draft_is_renamed_only_when_its_rewriting_is_accepted(laptop, shop):
    (crude,) = proposed(laptop, shop, DEPLOY, DEPLOY)
    laptop.run("accept", crude["id"])

    def judge(each, known):
        return {"action": "same", "target": crude["id"], "text": BETTER["text"]}

    Scripted({"flowctl": [BETTER]}, judge).consolidate(laptop)
    (update,) = laptop.json("proposals")
    assert "flowctl-then-cargo-run" in laptop.run("show", crude["id"]).out
    laptop.run("accept", update["id"])
    skills = {path.parent.name for path in laptop.home.rglob(".claude/skills/*/SKILL.md")}
    skills |= {path.parent.name for path in shop.rglob("SKILL.md")}
    assert "migrate-under-a-freeze" in skills and crude["title"] not in skills


@pytest.mark.parametrize("crude_days", [1, 2])
def test_a_model_retires_a_crude_technique(laptop, shop, crude_days):
    proposed(laptop, shop, *[DEPLOY] * crude_days)
    for day in ("2026-04-01", "2026-04-02"):
        work(laptop, shop, day, ["migrator --all"])
    found = BETTER | {"quotes": ["migrator --all"]}
    model = Scripted({"migrator": [found]}, conflicts_with("flowctl"))
    model.consolidate(laptop, "--date", "2026-04")
    for day in ("2026-03-06", "2026-03-07"):
        work(laptop, shop, day, DEPLOY)
    laptop.run("consolidate")
    assert [skill["title"] for skill in laptop.json("proposals")] == ["migrate-under-a-freeze"]


@pytest.mark.parametrize("about", ["person", "project"])
@pytest.mark.parametrize(("days", "kind"), [((1, 2), "skill"), ((1, 1), "rule")])
def test_a_rule_gives_way_to_a_skill_only_if_that_is_offered(laptop, shop, about, days, kind):
    def judge(new, known):
        if new["kind"] == "rule" and any(item["kind"] == "technique" for item in known):
            return {"action": "drop"}
        return None

    for day in days:
        work(laptop, shop, f"2026-03-0{day}", DEPLOY)
    laptop.session(shop, "freeze it before you migrate")
    rule = candidate("Freeze the flow first.", "freeze it before", "rule", about=about)
    finds = {"flowctl": [BETTER | {"about": about}], "freeze it before": [rule]}
    Scripted(finds, judge).consolidate(laptop)
    assert [proposal["kind"] for proposal in laptop.json("proposals")] == [kind]
