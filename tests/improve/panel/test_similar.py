from kappaloop.improve.panel.similar import most_similar


def test_similar_texts_share_rare_words_in_any_script():
    texts = {
        "a": "the refund is late",
        "b": "the sky is blue",
        "c": "退款迟了",
        "d": "the cat is in",
    }
    texts |= {f"x{n}": f"the {word} is" for n, word in enumerate(["one", "two", "six", "ten"])}
    assert most_similar("the REFUND is due", texts, 1) == ["a"]
    assert most_similar("退款", texts, 5) == ["c"]
    assert most_similar("nothing known", texts, 5) == []
