"""How a rule is declared, and how a kind lists its rules. Declaring one registers nothing."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar, Unpack

import msgspec

from admission.findings import Finding
from admission.footprint import Footprint
from admission.patch import Add
from admission.request import Request

if TYPE_CHECKING:
    from admission.cluster import Cache, Cluster, Json
    from admission.settings import Settings
    from admission.volcano.schema.go_values import GoValues
    from admission.volcano.versions import Release, Since

T = TypeVar("T")
U = TypeVar("U")
T_contra = TypeVar("T_contra", contravariant=True)

# The function of a check: a request and the cluster in, findings out.
Find = Callable[[Request[T], "Cluster"], Iterable[Finding]]
# An object's JSON -> its shape and its decoded metadata, or None if it has to be judged in full.
Split = Callable[[bytes | msgspec.Raw, "Cluster"], tuple[bytes, object] | None]


class Mode(StrEnum):
    """What is done with a rule's findings."""

    OFF = "off"
    WARN = "warn"
    ENFORCE = "enforce"


OFF, WARN, ENFORCE = Mode.OFF, Mode.WARN, Mode.ENFORCE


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

    @property
    def finds(self) -> str:
        """The first line of the description, without its full stop."""
        return self.doc.partition("\n")[0].removesuffix(".")

    def default_mode(self, volcano: Release) -> Mode:
        """The default mode on a release. One without a patch number counts as the first of its minor."""
        if not volcano.is_known:
            return min((self.mode, *self.until.values()), key=list(Mode).index)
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
    # Another rule that has to be enforced for this check to run.
    only_if_enforced: Rule | None = None
    # The modes of its own rule in which it runs.
    runs_in: tuple[Mode, ...] = (WARN, ENFORCE)

    def also(self, **needs: Unpack[Needs]) -> Callable[[Find[U]], Check[U]]:
        """A decorator that declares a further check of the same rule."""
        return lambda find: Check(self.rule, find, **needs)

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
    added: bool = False,
    can_enforce: bool = True,
    until: Mapping[Since, Mode] = {},
    **needs: Unpack[Needs],
) -> Callable[[Find[T]], Check[T]]:
    """A decorator that declares a rule, with the function as its check and the docstring as its description.

    Pass `can_enforce=False` for a rule about a passing state, which is no ground for a refusal.
    """
    allowed = tuple(Mode) if can_enforce else (OFF, WARN)
    return lambda find: Check(
        Rule(id, mode, inspect.getdoc(find) or "", added, allowed, until), find, **needs
    )


@dataclass(frozen=True, slots=True)
class Shaping(Generic[T]):
    """How a kind's new objects are grouped by shape, so that the checks of a repeated shape can be skipped.

    A shape is an object's JSON without its metadata, and without the parts that differ from run to run. An
    outline is a decoded shape with the object's own metadata put back.
    """

    split: Split
    # A request for the shape alone -> the entries of `Request.derived` that hold for every such object.
    shared: Callable[[Request[T], Cluster], dict[str, Any]]
    # The checks that are skipped once they have found nothing for a shape.
    by_shape: frozenset[Find[Any]]
    # The checks that always run, but need only the outline. So does the webhook's `on_admitted`.
    by_outline: frozenset[Find[Any]]


@dataclass(frozen=True, slots=True)
class Webhook(Generic[T]):
    """One path of the server: what it decodes, checks and patches."""

    path: str
    api_version: str
    kind: str
    # The typed view that objects are decoded into.
    view: type[T]
    # The operations that it acts on -> their checks. Any other operation is admitted as it is.
    checks: Mapping[str, Checks[T]]
    # Whether a request is admitted unchecked. It is not asked about a create that has a shape.
    exempt: Callable[[Request[T], Cluster], bool] | None = None
    # The patch for a create.
    defaults: Callable[[Request[T], Cluster], list[Add]] | None = None
    # The caches that the patches read.
    defaults_read: tuple[Cache[Any], ...] = ()
    # Whether the patch depends on an object that should be in `defaults_read`, and isn't yet.
    awaits: Callable[[Request[T], Cluster], bool] | None = None
    # Called for each create that is admitted for real. It is the one thing here that changes the view.
    on_admitted: Callable[[Request[T], Cluster], None] | None = None
    # The patch for an update.
    restore: Callable[[Request[T], Cluster], list[Add]] | None = None
    # Checks of a stored object as it is, which only `audit` and `check` run.
    audits: Checks[T] = ()
    shaping: Shaping[T] | None = None
    # Finds the values that Volcano can't decode. A validating path refuses them, whatever `exempt` says.
    go_values: GoValues | None = None
    # Whether a user's updates are spared that search.
    writes_go_values: Callable[[str, Cluster], bool] | None = None
    # How an admitted request of some operation bears on other writes, or None if it doesn't.
    footprint: Callable[[str, Request[T], Cluster], Footprint | None] | None = None


@dataclass(frozen=True, slots=True)
class Kind:
    """A kind of object that we review: its webhooks, and what `check`, `audit` and the sandbox need."""

    plural: str
    mutate: Webhook[Any] | None
    validate: Webhook[Any]
    short_name: str = ""
    namespaced: bool = True
    has_status_subresource: bool = True
    # `check` takes kinds in this order, so that what others depend on comes first.
    check_order: int = 2
    # Whether a controller deletes its objects at once, so that `audit` doesn't look for any.
    is_transient: bool = False
    # Whether `audit` defaults a stored object before it judges it.
    audit_defaults: bool = True
    # Takes out of a stored object, in place, what a controller wrote and a create could not have had.
    strip_for_audit: Callable[[Json], None] | None = None

    @property
    def webhooks(self) -> tuple[Webhook[Any], ...]:
        return (self.validate,) if self.mutate is None else (self.mutate, self.validate)
