"""Which facts go to which engine. An engine is imported only for a problem that has facts of its kind."""

from collections.abc import Sequence
from itertools import chain, count
from typing import TYPE_CHECKING, TypeAlias

from probcli.core.calc.facts.equations import is_gathering
from probcli.core.calc.language.letters import letter_named
from probcli.core.calc.language.names import Vocabulary
from probcli.core.calc.language.trees import variables, written
from probcli.core.calc.methods.scope import Scope
from probcli.core.errors import InputError, NoMethod
from probcli.core.formula import operators as ops
from probcli.core.formula.closed import spelled_out
from probcli.core.formula.expr import Call, Num, symbols

if TYPE_CHECKING:
    from probcli.core.calc.facts.event_facts import EventFacts
    from probcli.core.calc.facts.moment_facts import MomentFacts

Engine: TypeAlias = "EventFacts | MomentFacts"


def engines_for(vocabulary: Vocabulary, scope: Scope, facts: Sequence[Call]) -> dict[str, Engine]:
    """An engine for each role, "event" or "number", that some name has."""
    events, numbers = vocabulary.known_as("event"), vocabulary.known_as("number")
    of_numbers = [fact for fact in facts if set(variables(fact)) & set(numbers)]
    engines: dict[str, Engine] = {}
    if events:
        engines["event"] = chances = _for_events(vocabulary, scope, [fact for fact in facts if fact not in of_numbers])
    if set(variables(*of_numbers)) & set(events):
        from probcli.core.calc.facts.conditional_means import ConditionalMeans

        engines["number"] = ConditionalMeans(scope, numbers, of_numbers, chances)
    elif numbers:
        from probcli.core.calc.facts.moment_facts import MomentFacts

        engines["number"] = MomentFacts(scope, numbers, of_numbers)
    return engines


def _for_events(vocabulary: Vocabulary, scope: Scope, facts: list[Call]) -> "EventFacts":
    """Independence is linear only once probabilities are known. So those get letters, which the facts must fix."""
    from probcli.core.calc.facts.event_facts import EventFacts

    events = vocabulary.known_as("event")
    while (engine := EventFacts(scope, events, facts)).knowledge.unused:
        for equals in engine.needed_for_independence():
            letter = _letter_for(vocabulary, equals[0])
            scope.work.state("Name an unknown", *equals, letter)
            facts = [*(ops.equals(chance, letter) for chance in equals), *facts]
    return engine


def _letter_for(vocabulary: Vocabulary, chance: Call) -> Num:
    """a for P(A), or else p1, p2 and so on."""
    taken = {*vocabulary.parameters, *vocabulary.names}
    names = chain([written(chance.args[0]).lower()], (f"p{number}" for number in count(1)))
    name = next(name for name in names if letter_named(name) == name not in taken)
    vocabulary.parameters.add(name)
    letter = vocabulary.letter(name)
    if not is_gathering() and name in symbols(spelled_out(letter)):
        raise NoMethod(f"The facts leave {written(chance)} open, so independence cannot be used. Give one more.")
    if not (is_gathering() or 0 <= letter.number <= 1):
        raise InputError(f"{written(chance)} must be from 0 to 1.")
    return letter
