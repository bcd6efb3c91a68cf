"""Which facts go to which engine."""

from collections.abc import Mapping, Sequence

from probcli.core.calc.facts.conditional_means import ConditionalMeans
from probcli.core.calc.facts.event_facts import EventFacts
from probcli.core.calc.facts.moment_facts import MomentFacts
from probcli.core.calc.language.trees import variables
from probcli.core.calc.methods.scope import Scope
from probcli.core.formula.expr import Call

Engine = EventFacts | MomentFacts


def engines_for(scope: Scope, roles: Mapping[str, str], facts: Sequence[Call]) -> dict[str, Engine]:
    """An engine for each role, "event" or "number", that some name has."""
    events, numbers = ([name for name in roles if roles[name] == role] for role in ("event", "number"))
    of_numbers = [fact for fact in facts if set(variables(fact)) & set(numbers)]
    engines: dict[str, Engine] = {}
    if events:
        engines["event"] = chances = EventFacts(scope, events, [fact for fact in facts if fact not in of_numbers])
    if set(variables(*of_numbers)) & set(events):
        engines["number"] = ConditionalMeans(scope, numbers, of_numbers, chances)
    elif numbers:
        engines["number"] = MomentFacts(scope, numbers, of_numbers)
    return engines
