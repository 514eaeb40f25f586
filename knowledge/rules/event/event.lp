% An event is found by its date. Its title and venue stand somewhere in the same row, card or section.

kind(event).
slot(title; start; end; venue).

pattern(dated, (start, optional(end))).
holds(dated, (start; end), date_and_time).
separator(dated, until).
% A date starts a word, and has a digit after at most a weekday and a month.
cues_start_with(shape("\\b(?:[0-9]|\\p{L}(?=[^0-9]{0,30}+[0-9]))")).

label(title, "event, event name, event title, title, what, meeting, meeting name, veranstaltung, titel, was, titre, wat").
nearby(title, heading).

label(venue, "venue, location, meeting location, hearing location, event location, where, place, room, ort, wo, veranstaltungsort, spielort, spielstätte").
label(venue, "treffpunkt, raum, saal, lieu, où, locatie, waar").
nearby(venue, named_venue).

words(venue_word, "hall, theatre, theater, church, chapel, cathedral, library, museum, gallery, centre, center, park").
words(venue_word, "arena, stadium, auditorium, school, college, club, café, cafe, pub, inn, hotel, square, garden").
words(venue_word, "gardens, room, chambers, studio, building, cinema, pavilion, green, grounds, house, bar, online, zoom").
words(venue_word, "salle, théâtre, église, musée, zaal, kerk, schouwburg").
words(venue_ending, "halle, saal, kirche, kapelle, theater, bühne, haus, heim, museum, bibliothek, bücherei, platz, park").
words(venue_ending, "zentrum, schule, stadion, kino, garten, keller, fabrik, schloss, burg, festung, hof, aula, raum").
form(venue_head, (before(capital), either(venue_word, (shape("[\\p{L}-]{0,30}?"), piece(venue_ending))), word_end)).
form(venue_noun, either(venue_word, venue_ending)).
form(name_word, either(shape("St\\.|[A-Z]\\.|&"), capitalised)).
form(venue_name, (repeat((name_word, " "), 0, 4), venue_head, repeat((" ", venue_tail), 0, 2))).
form(venue_tail, either((not_before(event_sign), name_word), shape("[0-9]{1,4}[A-Z]?(?![0-9:.])"))).
words(venue_lead, "at, at the, in, in the, im, in der, am, auf dem, auf der, au, à la, in de, in het").
form(named_venue, (after((venue_lead, " ")), venue_name)).
form(named_venue, (after(shape("^|\\n|[,|·•@–—-] ")), venue_name, before(shape("\\n|\\Z|,| [|·•–—(-]")))).
% A part of a house, which names no place by itself: "Großer Saal", "Studio 2".
words(room_word, "hall, room, studio, auditorium, foyer, stage, theatre, theater, gallery, bar, café, cafe, garden, courtyard").
words(room_word, "saal, raum, bühne, studiobühne, probebühne, haus, keller, hof, innenhof, garten, lesesaal, salle, zaal").
words(room_size, "the, main, great, small, large, upper, lower, studio, lecture, meeting, reading, community, grande, petite").
words(room_size, "großer, große, großes, grosser, grosse, grosses, kleiner, kleine, kleines, grote").
form(room, (repeat((room_size, " "), 0, 2), room_word, optional(shape(" [0-9A-Z]{1,3}")))).
form(named_venue, (line_start, before(capital), room, line_end)).
words(no_address, "online, zoom, virtual, webex, teleconference, livestream, webinar, digital").

% Words that name no event, by themselves.
words(no_heading, "event, events, calendar, upcoming, past, dates, date, time, times, when, where, what's on, start, end").
words(no_heading, "starts, begins, doors, location, venue, tickets, ticket, buy, book, free, entry, admission, register").
words(no_heading, "rsvp, sold out, add, export, ical, ics, google, map, directions, programme, program, schedule, day").
words(no_heading, "agenda, agendas, minutes, meeting, meetings, packet, board packet, transcript, decisions").
words(no_heading, "presentations, summary, video, audio, recording, documents, notice, pdf, not included, current month").
words(no_heading, "veranstaltung, veranstaltungen, veranstaltungskalender, termin, termine, kalender, datum, uhrzeit, zeit").
words(no_heading, "wann, ort, beginn, ende, einlass, uhr, karten, kaufen, eintritt, frei, ausverkauft, anmeldung, programm").
words(no_heading, "spielplan, nächste, kommende, ganztägig, jeweils, événements, billets, evenementen").
words(no_heading, "posted, revised, approved, amended, draft, handouts, materials, type, tentative, rescheduled, changed").
words(no_heading, "following, held, will be, received, after, recorded, watch, via, teleconference, most recent, next, previous, scheduled, today, home, resources").
words(no_heading, "cancellation, call, special agenda, papers, documentation, at, top, bottom, page, above, below").
words(no_heading, "EST, EDT, CST, CDT, MST, MDT, PST, PDT, GMT, BST, CET, CEST, MEZ, MESZ, UTC").
words(no_heading, "program, show, on sale, few left, restkarten, abendkasse, vvk, vorverkauf, premiere, new date, neuer termin").
words(no_heading, "voraussichtl., voraussichtlich, verschoben, verlegt, vom, auf den, from, until, moved, find, get, buchen, tba, tbc, tbd, all day").
words(title_verb, "is scheduled, are scheduled, will meet, will be held, is held, takes place, will take place, findet, finden").
form(title_tail, (" ", title_verb, shape("(?: \\p{Ll}+)*\\Z"))).
form(no_heading, either(month, weekday, cancelled)).

words(cancelled, "cancelled, canceled, postponed, no meeting, verschoben, notice of cancellation, abgesagt, entfällt, fällt aus").
words(cancelled, "annulé, afgelast").
words(condition, "if, in case, unless, may be, bei, falls, wenn, en cas, bij").

% A date right after one of these, or in a column of that name, is no event's.
words(other_date, "posted, published, updated, modified, revised, created, edited, reviewed, last update, as of, since").
words(other_date, "effective, deadline, due, expires, born, died, dated, adopted, filed, retrieved, copyright, today is").
words(other_date, "register by, apply by, rsvp by, submit by, no later than, closing date, on sale, valid, declared, founded").
words(other_date, "veröffentlicht, aktualisiert, geändert, erstellt, verfasst, stand, seit, anmeldeschluss, frist, gültig").
words(other_date, "anmeldung bis, anmeldungen bis, bewerbungsschluss, meldeschluss, einsendeschluss, geboren, gegründet, vorverkauf, publié, mis à jour").
words(other_date, "geplaatst, gepubliceerd, version, release, section, chapter, kapitel, abschnitt, tel., fax").
words(other_date, "moved from, rescheduled from, postponed from, changed from, originally, originally scheduled for, instead of").
words(other_date, "verschoben vom, verlegt vom, ursprünglich, anstatt, ersatztermin für, nachholtermin vom, check-in, check-out").
% The date after one of these replaces the one before it.
words(new_date, "new date, moved to, rescheduled to, rescheduled for, postponed to, postponed until, changed to, neuer termin").
words(new_date, "ersatztermin, nachholtermin, verschoben auf, verlegt auf, reporté au, nouvelle date, verplaatst naar, nieuwe datum").
form(new_date_before, (new_date, shape("(?: (?:den|the|am|ist der|is))?:?\\s\\Z"))).
form(other_date_before, (other_date, shape("(?: (?:on|at|by|from|until|am|vom|ab|bis|zum|dem|le|op|date|is))*(?::?\\s|:)\\Z"))).

% A date right after one of these is the last day of something that has begun.
words(until_word, "until, till, through, ends, closes, bis, bis zum, jusqu'au, t/m, tot en met").
form(until_before, (until_word, shape(":? \\Z"))).

% A time right after one of these is not the start.
words(other_time, "doors, door, doors open, box office, hours, open, opening times, einlass, abendkasse, öffnungszeiten").
words(other_time, "geöffnet, posted, updated, duration, dauer, durée, portes, deuren, end, ends, ende").
words(other_time, "door time, einlassbeginn, türöffnung, ouverture des portes, zaal open, deur open, puertas, apertura porte, curfew").
words(start_word, "start, starts, starting, begin, begins, beginning, beginn, beginnt, los geht's, début, aanvang").
words(start_word, "show, showtime, show time, konzertbeginn, veranstaltungsbeginn, on stage, inicio, inizio").
form(time_role, either(slot(start_label, start_word), other_time)).
form(time_label_before, (either(time_role, until_word), shape("(?: (?:at|from|ab|um|time|ca\\.|à))?(?: ?[:@-])?\\s?\\Z"))).
form(time_label_after, (shape(" \\(?|\\n"), time_role, before(shape("[,;)\\n]|\\Z| [-–—|·•/+&0-9]")))).

% A date without a time is an event's only near one of these words.
words(event_word, "event, events, meeting, meetings, hearing, hearings, agenda, agendas, Minutes, concert, concerts").
words(event_word, "festival, exhibition, exhibitions, workshop, workshops, conference, lecture, lectures, gig, gigs").
words(event_word, "webinar, seminar, fixtures, calendar, what's on, programme, program, eventos, eventi, concerti, conciertos, tickets, tour dates, performances").
words(event_word, "termin, termine, spielplan, événement, événements, spectacle, exposition, evenement, evenementen").
words(event_word, "voorstelling, tentoonstelling, manifestations, activiteiten, wydarzenia, akce, evenemang, arrangementer").
words(event_ending, "veranstaltung, veranstaltungen, konzert, konzerte, ausstellung, ausstellungen, lesung, vortrag").
words(event_ending, "sitzung, sitzungen, versammlung, messe, turnier, feier, kalender").
form(event_sign, either(event_word, (piece(event_ending), word_end))).

% These have other senses too, and count only where they end a name: "Summer Fair", "Flohmarkt".
words(event_head, "fair, market, talk, tour, show, party, class, course, race, walk, night, session, dates, Fest, Programm").
words(head_ending, "fest, markt, führung, kurs, abend, nacht").
form(event_sign, (either(event_head, (after(letter), piece(head_ending))), before(shape("(?: 20[0-9]{2})?(?:\\n|\\Z|[,:]| [|–(-])")))).
form(compound, (word_start, slot(modifier, shape("\\p{L}{3,30}?")), piece(either(event_ending, head_ending)), word_end)).

% In a sentence, a date needs a time and one of the words above, or one of these.
words(announcing, "takes place, take place, will be held, is held, will meet, will host, will hold, join us, is scheduled").
words(announcing, "are scheduled, scheduled meetings, invites you, you are invited, lädt, laden wir, wir laden, aura lieu").
form(announcing, (event_word, ":")).
form(announcing, shape("\\b(?:[Ff]inde[nt]\\b[^\\n]{1,150}? statt|vind(?:t|en)\\b[^\\n]{1,150}? plaats)\\b")).

% Signs that there is something to attend, which an article's date lacks.
words(attending, "tickets, admission, register, registration, rsvp, venue, doors, add to calendar, ical, agenda, join us").
words(attending, "karten, eintritt, anmeldung, einlass, veranstaltungsort, treffpunkt, beginn, billets, kaarten, entree").
form(attending, (either(label(venue), "When", "Wann"), ":")).

% Signs of an article or a post, beside its date or above it.
words(post_sign, "comment, comments, reply, replies, views, likes, author, min read, minute read, posts, wrote").
words(post_sign, "kommentar, kommentare, antworten, autor, autorin, beiträge, lesezeit, schrieb, commentaires, reacties").
form(post_sign, (after(shape("^|\\n|[|·•0-9] ")), shape("(?:[Bb]y|[Vv]on|[Pp]ar|[Dd]oor) \\p{Lu}"))).
words(news_word, "news, posts, blog, press, press releases, articles, comments, reviews, changelog, releases, history").
words(news_word, "aktuelles, neuigkeiten, nachrichten, meldungen, presse, pressemitteilungen, kommentare, actualités, nieuws").

% A sentence with one of these, and no date, gives the time or venue of all the page's events.
words(standing_word, "meets, meetings, are held, all events, all concerts, all performances, all talks, all shows").
words(standing_word, "jeweils, immer, alle veranstaltungen, alle konzerte, alle vorträge, sitzungen").

export(no_address; cancelled; other_date; other_date_before; new_date_before; start_word; event_sign; news_word).
export(attending; title_tail; time_label_before; time_label_after).
export(until_before; announcing; compound; post_sign; condition; standing_word; named_venue; venue_head; venue_noun; room).
