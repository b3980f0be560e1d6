"""How a rule is declared. Declaring one registers nothing."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypedDict, TypeVar, Unpack, cast

from admission.cluster import Cache, Cluster
from admission.engine.request import Request
from admission.findings import Finding, Stage
from admission.settings import ENFORCE, OFF, WARN, Mode, Settings
from admission.volcano.versions import Release, Since

T = TypeVar("T")
U = TypeVar("U")
T_contra = TypeVar("T_contra", contravariant=True)

# The function of a check: a request and the cluster in, findings out.
Find = Callable[[Request[T], Cluster], Iterable[Finding]]


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """What an operator sees of a rule: its ID, its modes and its description."""

    id: str
    # The default mode on the latest Volcano.
    mode: Mode
    # A first line that says what it finds, and then why that matters and the way out.
    doc: str
    # Whether it goes beyond what Volcano's own webhook checks.
    added: bool = False
    allowed_modes: tuple[Mode, ...] = tuple(Mode)
    # A release of Volcano -> the default mode up to and including it, oldest first.
    until: Mapping[Since, Mode] = field(default_factory=dict)
    # Whether an unknown release counts as the latest. Otherwise it gets the mildest of the modes.
    assumes_latest: bool = False

    @property
    def finds(self) -> str:
        """The first line of the description, without its full stop."""
        return self.doc.partition("\n")[0].removesuffix(".")

    def default_mode(self, volcano: Release) -> Mode:
        """The default mode on a release. One without a patch number counts as the first of its minor."""
        if not volcano.is_known:
            mildest = min((self.mode, *self.until.values()), key=list(Mode).index)
            return self.mode if self.assumes_latest else mildest
        release = (*volcano.version, volcano.patch or 0)
        return next((mode for last, mode in self.until.items() if release[: len(last)] <= last), self.mode)

    def mode_under(self, settings: Settings) -> Mode:
        """Its top-level mode: that of `--rule`, else that of the policy's `rules`, else the default."""
        chosen = settings.rule_overrides.get(self.id) or settings.policy.rules.get(self.id)
        return chosen or self.default_mode(settings.volcano)


# No rule can run on an object that can't be decoded, so the evaluator reports this one itself.
FIELD_TYPES = Rule(
    "field-types",
    ENFORCE,
    "A field of the wrong type, or a quantity, duration, time or integer that Volcano can't decode.\n\n"
    "One such object keeps Volcano's programs from listing any of its kind, so nobody's work moves. Write\n"
    "what the message asks for. Text that looks like a number needs quotes. An update that repairs or keeps\n"
    "a stored value passes.",
    allowed_modes=(ENFORCE,),
)


class Needs(TypedDict, total=False):
    """What a check can be declared with. `Check` describes each."""

    blocks: Stage
    reads: Sequence[Cache[Any]]
    consults: Sequence[Cache[Any]]
    follows: Sequence[Cache[Any]]
    best_effort: bool
    new_work_only: bool
    outlasts_work: bool
    warning_waits: bool
    applies: Callable[[Settings], bool]


@dataclass(frozen=True, slots=True)
class Check(Generic[T_contra]):
    """One function of a rule, with the caches that it reads."""

    rule: Rule
    find: Find[T_contra]
    # Required caches: the check doesn't run without these.
    reads: Sequence[Cache[Any]] = ()
    # Optional caches: they are watched for it, but it runs even if they are empty.
    consults: Sequence[Cache[Any]] = ()
    # Caches that count as required if they are watched anyway and may be listed.
    follows: Sequence[Cache[Any]] = ()
    # Whether it is skipped until its caches are filled. Otherwise an enforced check holds the review back.
    best_effort: bool = False
    # Whether it weighs new work against the work that exists, and so says nothing of a stored object.
    new_work_only: bool = False
    # Whether the harm that it finds goes on once the object has finished, so that `audit` still looks for it.
    outlasts_work: bool = False
    # Whether its warnings wait for its caches as refusals do, because what is missing may be on its way.
    warning_waits: bool = False
    # Whether the flags leave it anything to do. If not, its caches are not watched for it. The settings that
    # it gets have the modes of the request's namespace.
    applies: Callable[[Settings], bool] = lambda settings: True
    # The step that work can't pass while the check finds something in it, unless that is only advisory.
    blocks: Stage | None = None
    # Another rule that has to be enforced for this check to run.
    only_if_enforced: Rule | None = None
    # The modes of its own rule in which it runs.
    runs_in: tuple[Mode, ...] = (WARN, ENFORCE)

    def also(self, **needs: Unpack[Needs]) -> Callable[[Find[U]], Check[U]]:
        """A decorator that declares a further check of the same rule."""
        return lambda find: Check(self.rule, find, **needs)

    def with_find(self, find: Find[U], **changes: Any) -> Check[U]:
        """A check with the same rule and caches, whose function may take another kind of object."""
        return replace(cast(Check[Any], self), find=find, **changes)

    def reading(
        self,
        *reads: Cache[Any],
        consults: Sequence[Cache[Any]] = (),
        follows: Sequence[Cache[Any]] = (),
    ) -> Check[T_contra]:
        """The same check with more caches, for a kind whose objects take more to judge."""
        return replace(
            self,
            reads=(*self.reads, *reads),
            consults=(*self.consults, *consults),
            follows=(*self.follows, *follows),
        )


Checks = Sequence[Check[T]]


def rule(
    id: str,
    mode: Mode,
    *,
    added: bool = True,
    can_enforce: bool = True,
    until: Mapping[Since, Mode] = {},
    assumes_latest: bool = False,
    **needs: Unpack[Needs],
) -> Callable[[Find[T]], Check[T]]:
    """A decorator that declares a rule, with the function as its check and the docstring as its description.

    Pass `added=False` for one that Volcano's own webhook has too.
    Pass `can_enforce=False` for a rule about a passing state, which is no ground for a refusal.
    Pass `assumes_latest=True` for a warning about a field that the releases in `until` don't have.
    """
    allowed = tuple(Mode) if can_enforce else (OFF, WARN)
    return lambda find: Check(
        Rule(id, mode, inspect.getdoc(find) or "", added, allowed, until, assumes_latest), find, **needs
    )
