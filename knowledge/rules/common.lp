% Token classes that every kind of record may use. docs/knowledge.md explains the vocabulary.

shape(digit, "[0-9]").
shape(letter, "\\p{L}").
shape(capital, "\\p{Lu}").
shape(number, "(?<![0-9])[0-9]{1,12}+(?![0-9])").
shape(word_start, "(?<![\\p{L}\\p{N}])").
shape(word_end, "(?![\\p{L}\\p{N}])").
shape(line_start, "(?<![^\\n])").
shape(line_end, "(?![^\\n])").

% A whole word, with its hyphens and apostrophes.
shape(any_word, "(?<!\\p{L}[-'’]?)[\\p{L}\\p{M}]{1,40}+(?:[-'’´][\\p{L}\\p{M}]{1,40}+){0,7}+(?![-'’]?\\p{L})").
form(capitalised, (before(capital), any_word)).
shape(rest_of_line, "[^\\n]{1,200}").

% What stands between two parts: punctuation or a line break, or just a space. `gap` is the default separator.
shape(break, "\\.??(?> ?(?:(?:[,;|•·∙⋅*~»>/\\\\–—\\n\\x96\\p{So}]|(?<=[ ,\\n])-|-(?=[ \\n])|Â(?= )) ?){1,4})").
form(gap, either(break, " ")).
form(after_break, after(shape("^|[,;:|•·∙⋅*~»>/(–—\\n\\x96\\p{So}] ?| - "))).

% Slots that stand anywhere in a record's row or card, in any order. docs/knowledge.md explains them.
#defined label/2.
#defined nearby/2.
#defined required/1.
words(label(Slot), Words) :- label(Slot, Words).
export(label(Slot)) :- label(Slot, _).
export(Class) :- nearby(_, Class), Class != heading, Class != town.
entry(nearby(Slot), Way, yes) :- nearby(Slot, Way).
entry(required, Slot, yes) :- required(Slot).

% A text made of nothing but these words names no record.
export(no_heading) :- nearby(_, heading).
words(no_heading, Words) :- nearby(_, heading), button(Words).
button("read, more, learn, details, detail, info, information, view, show, see, click, here, apply, now, save, share").
button("new, featured, next, previous, back, home, print, download, link, all, and, the, to, for, of").
button("skip, main, content, menu").
button("mehr, weiter, weiterlesen, lesen, erfahren, ansehen, anzeigen, infos, informationen, hier, jetzt, bewerben").
button("merken, teilen, neu, zurück, drucken, alle, und, zum, zur, en savoir plus, lire la suite, lees, meer").
