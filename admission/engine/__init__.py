"""What runs rules: requests, patches, the evaluator and its memo. It knows no kind and no rule."""

from admission.engine.patch import Add, Operation, Remove
from admission.engine.request import CREATE, DELETE, UPDATE, Request, once, once_for_shape
from admission.engine.rule import OUTLINE, SHAPE, Check, Checks, rule
from admission.engine.webhook import Kind, Webhook, checks_in
from admission.settings import ENFORCE, OFF, WARN
