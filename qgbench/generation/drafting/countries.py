"""The better-known countries, which the tagger doesn't tell from cities."""

COUNTRIES = frozenset(
    name.replace("_", " ")
    for name in """afghanistan albania algeria angola argentina armenia australia austria
    bangladesh belarus belgium bolivia bosnia brazil britain bulgaria burma cambodia cameroon canada
    chile china colombia congo croatia cuba cyprus czech_republic denmark east_timor ecuador egypt
    england estonia ethiopia fiji finland france germany ghana great_britain greece guatemala haiti
    hungary iceland india indonesia iran iraq ireland israel italy jamaica japan kazakhstan kenya
    kuwait laos latvia lebanon libya lithuania madagascar malaysia mali malta mexico mongolia
    morocco mozambique myanmar nepal netherlands new_zealand nicaragua nigeria north_korea norway
    pakistan panama papua_new_guinea paraguay peru philippines poland portugal qatar romania russia
    rwanda saudi_arabia scotland senegal serbia singapore slovakia slovenia somalia south_africa
    south_korea soviet_union spain sri_lanka sudan sweden switzerland syria taiwan tanzania
    thailand tunisia turkey uganda ukraine united_kingdom united_states uruguay uzbekistan
    venezuela vietnam wales yemen zambia zimbabwe""".split()
)
