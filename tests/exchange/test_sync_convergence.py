"""Three machines change rules at random and sync at random, through a bare repository."""

import random

import pytest

from tests.exchange.conftest import Remote

SCOPES = ["global", "github.com/acme", "github.com/acme/api"]
STEPS = 45


class Simulation:
    """Each text is made once, so that it can be followed whichever id it ends under."""

    def __init__(self, machines, remote, seed):
        self.machines, self.remote, self.random = machines, remote, random.Random(seed)
        self.written, self.steps = set(), []
        self.replaced = set()
        """The texts that somebody edited or rejected, having seen them."""
        self.rejected, self.lifted, self.guards, self.heads = set(), set(), {}, []

    def step(self):
        machine = self.random.choice(self.machines)
        rules = machine.everything()
        active = [each for each in rules if each["status"] == "active"]
        rejected = [each for each in rules if each["status"] == "rejected"]
        acts = [self.sync] * 5 + [self.remember] * 2 + [self.damage]
        acts += [self.edit, self.edit, self.edit, self.reject, self.guard, self.move] * bool(active)
        act = self.random.choice(acts + [self.accept] * bool(rejected))
        among = rejected if act == self.accept else active
        # Most changes go to the same few rules, or they would seldom meet.
        rule = self.random.choice(sorted(among, key=lambda each: each["id"])[:3] or [None])
        self.steps.append(f"{machine.path.name} {act.__name__} {rule and rule['id']}")
        act(machine, rule)

    def new_text(self):
        self.written.add(text := f"Keep module m{len(self.written)} tidy")
        return text

    def sync(self, machine, _rule):
        machine.sync()
        self.heads.append(self.remote.head())

    def damage(self, _machine, _rule):
        if self.heads and self.random.random() < 0.7:
            self.remote.git("update-ref", "refs/heads/main", self.random.choice(self.heads))
        else:
            self.remote.git("update-ref", "-d", "refs/heads/main")

    def remember(self, machine, _rule):
        machine.remember(self.new_text(), self.random.choice(SCOPES))

    def edit(self, machine, rule):
        machine.cli("rules", "edit", rule["id"], self.new_text())
        self.replaced.add(rule["text"])

    def reject(self, machine, rule):
        machine.cli("rules", "reject", rule["id"])
        self.rejected.add(rule["id"])
        self.lifted.discard(rule["id"])

    def accept(self, machine, rule):
        machine.cli("rules", "accept", rule["id"])
        self.lifted.add(rule["id"])

    def guard(self, machine, rule):
        program = f"tool{len(self.guards)}"
        earlier = [e for e in machine.cli("guard", "--json").json if e["id"] == rule["id"]]
        self.guards.update(dict.fromkeys((p for e in earlier for p in e["commands"]), False))
        machine.cli("guard", "on", rule["id"], "--command", program, "--yes")
        self.guards[program] = True

    def move(self, machine, rule):
        machine.cli("rules", "move", rule["id"], self.random.choice(SCOPES))


@pytest.mark.parametrize(("seed", "has_work"), [(0, False), (1, False), (2, True)])
def test_three_machines_converge_and_lose_no_decision(
    home, machine, remote, plain_flows, seed, has_work
):
    work = Remote(home, home / "work.git")
    machines = [machine(name) for name in ("one", "two", "three")]
    simulation = Simulation(machines, remote, seed)
    for each in machines:
        each.remember(simulation.new_text())
        simulation.remember(each, None)
        if has_work:
            each.join(work, "--scope", SCOPES[1])
        each.join(remote)
    for _ in range(STEPS):
        simulation.step()
    # A second edit that one remote brings out may belong to the other, and waits a round.
    for each in machines * (2 + has_work):
        each.sync()
    head = remote.head()
    for each in machines:
        assert each.sync().out.count(" 0 received, 0 sent") == 1 + has_work
    assert remote.head() == head

    guidance = [each.guidance() for each in machines]
    assert guidance[0] == guidance[1] == guidance[2]
    fields = ("id", "status", "scope", "text")
    rules = [{tuple(map(e.get, fields)) for e in each.everything()} for each in machines]
    if has_work:
        # A rule that is no longer active may have been left in the scope of either remote.
        standing = [{e if e[1] == "active" else e[:2] for e in each} for each in rules]
        assert standing[0] == standing[1] == standing[2]
    else:
        assert rules[0] == rules[1] == rules[2]
    guards = [sorted(map(str, each.cli("guard", "--json").json)) for each in machines]
    assert guards[0] == guards[1] == guards[2]

    assert simulation.written - simulation.replaced <= {text for *_, text in rules[0]}
    rejected = {rule_id for rule_id, status, *_ in rules[0] if status == "rejected"}
    assert simulation.rejected - simulation.lifted <= rejected
    held = remote.text() + (work.text() if has_work else "")
    for program, stands in simulation.guards.items():
        assert not stands or f'"{program}"' in held, "\n".join(simulation.steps)
