"""What runs rules: requests, patches, the evaluator and its memo. It knows no kind and no rule."""

from admission.engine.patch import Add, Operation, Remove
from admission.engine.request import COUNTS, CREATE, DELETE, SHAPE, SIZES, UPDATE, Request, once, once_for
from admission.engine.rule import Check, Checks, rule
from admission.engine.webhook import Kind, Webhook, checks_in
from admission.settings import ENFORCE, OFF, WARN
