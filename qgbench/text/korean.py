"""Korean particles, which are written onto the word that they follow."""

import re

# Case particles and auxiliary ones. Several may follow one another, as in 에서는.
_PARTICLE = """이 가 은 는 을 를 의 에 에서 에게 에게서 께 께서 한테 한테서 로 으로 로서 으로서 로써
    으로써 와 과 랑 이랑 하고 도 만 부터 까지 보다 처럼 만큼 마다 조차 마저 밖에 뿐 나 이나 들
    란 이란 라는 이라는 라고 이라고""".split()
_COPULA = "인 이다 이며 이고 인가 인가요 입니까 입니다 이었던 였던 이었나요 였나요".split()
_ENDING = re.compile(f"(?:{'|'.join(_PARTICLE + _COPULA)}){{1,3}}")
_LONGEST_ENDING = 8  # syllables


def stems(word: str) -> set[str]:
    """Give the word, and what is left of it without each run of particles that it may end in."""
    cuts = range(max(1, len(word) - _LONGEST_ENDING), len(word))
    return {word, *(word[:cut] for cut in cuts if _ENDING.fullmatch(word, cut))}
