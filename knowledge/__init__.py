"""Prior knowledge: logic rules, word lists, topics and the gazetteer."""
