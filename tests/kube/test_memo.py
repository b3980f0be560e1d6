from admission.kube.memo import memoized


def test_short_keys_are_kept_until_there_are_too_many_and_long_ones_never():
    calls = []

    @memoized
    def length(text):
        calls.append(text)
        return len(text)

    long = "a" * 1000
    assert [length(text) for text in ("a", "a", long, long)] == [1, 1, 1000, 1000]
    assert calls == ["a", long, long]
    for number in range(5000):
        length(str(number))
    length("a")
    assert calls.count("a") == 2
