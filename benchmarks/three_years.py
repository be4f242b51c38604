"""Which standing decisions of a simulated three-year engagement reach the prompt?

Run: python -m benchmarks.three_years [--embeddings MODEL]
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from random import Random

from benchmarks.clients import scratch_client
from benchmarks.harness import ANALYST
from tenure.memory.entries import NewEntry
from tenure.recall.files import batches
from tenure.recall.messages import NewMessage

SCOPE, START, DAYS = "engagement", date(2023, 1, 2), 3 * 365
BUDGET_CHARS = ANALYST.context.engagement_chars
REVERSED_SHARE = 0.15

# Each as it is recorded, and in other words. Every pair is decided, so each decision has some
# forty others that differ from it in one phrase.
SYSTEMS = {
    "payroll": "staff wages",
    "billing": "customer invoices",
    "warehouse": "stock depot",
    "recruitment": "hiring",
    "helpdesk": "support tickets",
    "procurement": "purchasing",
    "fleet": "delivery vans",
    "storefront": "online shop",
    "analytics": "data dashboards",
    "canteen": "cafeteria",
    "telephony": "phone calls",
    "pensions": "retirement savings",
    "marketing": "advertising",
    "travel": "business trips",
    "facilities": "office buildings",
    "contracts": "legal agreements",
    "treasury": "cash and banking",
    "manufacturing": "factory production",
    "loyalty": "reward points",
    "refunds": "money back on returns",
}
TOPICS = {
    "the supplier": "Which vendor did we pick for {}?",
    "the budget": "How much money can we spend on {}?",
    "the deadline": "By what date must {} be finished?",
    "the owner": "Who is responsible for {}?",
    "the hosting region": "In which country do the servers for {} run?",
    "the retention period": "How long do we keep old records of {}?",
    "the backup routine": "How would we restore lost data for {}?",
    "the sign-in method": "How do people log on to {}?",
    "the training course": "How will employees learn to use {}?",
    "the pilot site": "Where do we first try out {}?",
    "the reporting cadence": "How often do managers get updates on {}?",
    "the escalation path": "Whom do we alert when something breaks in {}?",
    "the audit firm": "Who inspects compliance for {}?",
    "the migration approach": "How do we move off the old {}?",
    "the uptime target": "How available must {} be?",
    "the licence model": "How do we pay for the software behind {}?",
    "the team size": "How many people work on {}?",
    "the encryption standard": "How do we protect secret information in {}?",
    "the test strategy": "How do we check the quality of {}?",
    "the rollback plan": "How do we undo a bad release of {}?",
}
CHATTER = (
    "We went over {topic} for {system} again, and nobody had new figures.",
    "Could someone send the notes on {topic} for {system} before Friday?",
    "I still have doubts about {topic} for {system}, but let us not reopen it today.",
)


@dataclass(frozen=True)
class Matter:
    system: str
    topic: str
    standing: NewEntry
    reversed: NewEntry | None


def simulate() -> tuple[list[Matter], list[NewEntry], list[NewMessage]]:
    chance = Random(0)

    def day(after: date = START) -> date:
        return after + timedelta(days=chance.randint(1, max(1, DAYS - (after - START).days)))

    def decide(system: str, topic: str, on: date, reverses: str | None = None) -> NewEntry:
        option = f"option-{chance.getrandbits(32):08x}"
        text = f"For {system}, {topic} is {option}, as the steering group agreed after its review."
        kind = "reversal" if reverses else "decision"
        return NewEntry(id=option[7:], kind=kind, text=text, date=on, reverses=reverses)

    matters = []
    for system, topic in product(SYSTEMS, TOPICS):
        first = decide(system, topic, day())
        if chance.random() < REVERSED_SHARE:
            later = decide(system, topic, day(first.date), first.id)
            matters.append(Matter(system, topic, later, first))
        else:
            matters.append(Matter(system, topic, first, None))
    decided = [entry for each in matters for entry in (each.reversed, each.standing) if entry]
    said = [(entry.date, f"Decision: {entry.text}") for entry in decided]
    for matter in chance.choices(matters, k=3_000):
        said.append(
            (day(), chance.choice(CHATTER).format(topic=matter.topic, system=matter.system))
        )
    messages = [
        NewMessage(id=str(n), conversation=str(on), speaker="Client", at=on, text=text)
        for n, (on, text) in enumerate(sorted(said))
    ]
    phases = [
        NewEntry(kind="phase", text=f"Quarter {n + 1}", date=START + timedelta(days=91 * n))
        for n in range(12)
    ]
    return matters, [*phases, *decided], messages


def newest_within_budget(lines: Iterable[str]) -> list[str]:
    kept, room = [], BUDGET_CHARS
    for line in reversed(list(lines)):
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept[::-1]


def rewritten_summary(messages: list[NewMessage]) -> list[str]:
    """At its best: it keeps nothing but decisions, and a new one replaces the one before."""
    decisions = [each.text for each in messages if each.text.startswith("Decision")]
    latest = {text.partition(" is ")[0]: text for text in decisions}
    return newest_within_budget(text for text in decisions if text in latest.values())


def report(name: str, matters: list[Matter], prompt_for: Callable[[str], str]) -> None:
    reached, stale = [0, 0], 0
    for matter in matters:
        for column, system in enumerate((matter.system, SYSTEMS[matter.system])):
            prompt = prompt_for(TOPICS[matter.topic].format(system))
            reached[column] += matter.standing.text in prompt
            # Any reversed decision, and not only the one asked about.
            stale += any(
                each.reversed and each.reversed.text in prompt and each.standing.text not in prompt
                for each in matters
            )
    named, reworded = (count / len(matters) for count in reached)
    print(f"{name:<22}{named:>14.1%}{reworded:>14.1%}{stale:>22}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embeddings", help="also measure with this embedding model")
    models = dict.fromkeys(["none", parser.parse_args().embeddings or "none"])
    matters, entries, messages = simulate()
    print(f"{len(entries):,} entries, {len(messages):,} messages, {2 * len(matters)} questions")
    print(f"{'':<22}{'system named':>14}{'all reworded':>14}{'reversed as current':>22}")
    window = "\n".join(newest_within_budget(each.text for each in messages))
    summary = "\n".join(rewritten_summary(messages))
    report("recent window", matters, lambda question: window)
    report("rewritten summary", matters, lambda question: summary)
    for model in models:
        with scratch_client(model) as (tenure, client):
            tenure.agents.put(ANALYST)
            client.memory.record(SCOPE, entries)
            for batch in batches(messages):
                client.history.add(SCOPE, batch)
            tenure.search.catch_up(SCOPE)

            def prompt_for(question: str) -> str:
                layers = client.context.assemble(ANALYST.name, question, scope=SCOPE).layers
                return next(layer.text for layer in layers if layer.name == "engagement")

            report(
                f"Tenure, {'keywords' if model == 'none' else 'embeddings'}", matters, prompt_for
            )


if __name__ == "__main__":
    main()
