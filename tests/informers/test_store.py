from hypothesis import given
from hypothesis import strategies as st

from informers.store import Store, object_key

# An item is a string, indexed under each of its letters. None removes.
WRITES = st.lists(st.tuples(st.sampled_from("pqrs"), st.none() | st.text("abc", max_size=3)))


@given(WRITES)
def test_items_indexes_and_observers_agree_with_a_plain_dict(writes):
    store, model, told, expected = Store({"letter": list}), {}, [], []
    store.observe(lambda old, new: told.append((old, new)))
    for key, value in writes:
        if model.get(key) != value:
            expected.append((model.get(key), value))
        if value is None:
            store.remove(key)
            model.pop(key, None)
        else:
            store.put(key, value)
            model[key] = value
        assert {key: store.get(key) for key in list(store.keys())} == model
        assert len(store) == len(model)
        for letter in "abc":
            assert sorted(store.by("letter", letter)) == sorted(v for v in model.values() if letter in v)
    assert told == expected


def test_keys():
    assert (object_key("team", "a"), object_key("", "a")) == ("team/a", "a")
