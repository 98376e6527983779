"""Random queries, each with the plainest possible test of whether a page satisfies it."""


def random_query(rng, phrase, depth=3, is_in=lambda words, page: f" {words} " in page):
    """`phrase()` gives some words. Returns the query, and a function of a page as `is_in` takes it."""
    kind = rng.choice(["phrase", "and", "or", "not", "and"]) if depth else "phrase"
    if kind == "phrase":
        words = phrase()
        return rng.choice([words, words.upper(), f'"{words}"']), lambda page: is_in(words, page)
    (left, holds), (right, also) = (random_query(rng, phrase, depth - 1, is_in) for _ in range(2))
    if kind == "or":
        return (
            f"({left} {rng.choice(['or', 'OR', '|', ','])} {right})",
            lambda page: holds(page) or also(page),
        )
    if kind == "and":
        return f"[{left} {rng.choice(['and', '&&'])} {right}]", lambda page: holds(page) and also(page)
    if rng.random() < 0.3:
        return f"(not {right})", lambda page: not also(page)
    return (
        f"({left} {rng.choice(['not', 'and not', '!'])} {right})",
        lambda page: holds(page) and not also(page),
    )
