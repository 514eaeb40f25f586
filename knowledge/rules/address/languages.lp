% The other languages of street names, in the terms of streets.lp.

number_last(german).
town_may_lead(german; italian; polish; dutch).  % "Koblenz, Löhrstraße 5"
word_list(street_ending(german), "address/street_endings_de.txt").
words(street_lead(german), "Platz der, Platz des, Platz am, Straße der, Straße des, Strasse der, Str. der, Str. des").
words(street_lead(german), "Allee der, Allee am, Weg am").
words(street_preposition(german), "Am, Im, An der, An den, An dem, Auf der, Auf dem, Auf den, In der, In den, Zum").
words(street_preposition(german), "Zur, Zu den, Beim, Bei der, Bei den, Hinter der, Hinter dem, Hinter den, Vor dem").
words(street_preposition(german), "Vor der, Unter den, Unter der, Unterm, Hinterm, Über dem").
words(street_adjective(german), "Bad, Alte, Alter, Alten, Neue, Neuer, Neuen, Große, Großer, Grosse, Kleine, Kleiner").
words(street_adjective(german), "Obere, Oberer, Untere, Unterer, Mittlere, Mittlerer, Hintere, Vordere, Äußere").
words(street_adjective(german), "Innere, Lange, Kurze, Hohe, Breite, Nördliche, Südliche, Östliche, Westliche").
words(particle(german), "von, van, der, vom").
words(unit_word(german), "haus, gebäude, geb., raum, zimmer, eingang, aufgang, etage, top, stiege, tür, halle, tor").
words(unit_word(german), "whg., wohnung, büro, bauteil, hof, objekt").
words(floor_word(german), "og, ug, stock, etage, obergeschoss, stockwerk, hinterhof").
words(lone_unit(german), "Postfach, EG, Erdgeschoss, Hinterhaus, Vorderhaus, Rückgebäude, Rgb.").
% "Ottenser Hauptstraße", "Hamburger Landstraße"
form(given_names(german), (after_break, shape("\\p{Lu}\\p{Ll}{2,25}er "),
    before(shape("(?:Haupt|Land|Dorf|Heer|Ring|Ufer|Feld|Stadt|Markt)(?:str|weg|platz)")))).
shape(street(german), "(?:Straße|Strasse|Weg) [0-9]{1,3},? Nr\\. ?[0-9]{1,3}[a-z]?").
shape(street(german), "(?<!\\p{L})[A-U] ?[0-9]{1,2}, ?[0-9]{1,2}(?:-[0-9]{1,2})?").  % Mannheim's squares

number_last(dutch).
spaced_names(dutch).
word_list(street_ending(dutch), "address/street_endings_nl.txt").
words(street_adjective(dutch), "Korte, Lange, Oude, Nieuwe, Grote, Kleine, Hoge, Lage, Eerste, Tweede, Derde, 1e, 2e").
words(street_adjective(dutch), "3e, Verlengde, Sint, Prins, Prinses, Koning, Koningin, Burgemeester").
words(street_lead(dutch), "Laan van, Weg naar, Steenweg op, Plein van").
words(particle(dutch), "van, de, der, den, het, ten, ter, 't").
words(unit_word(dutch), "bus, gebouw, kamer, verdieping, hal").
words(floor_word(dutch), "verdieping, etage").

number_first(french).
number_last(french).  % Belgium and Switzerland
lower_case_names(french).
word_list(street_lead(french), "address/street_leads_fr.txt").
words(particle(french), "de, du, des, la, le, les, d', l', au, aux, à, et, en, sur").
words(unit_word(french), "bâtiment, batiment, bât., bat., appartement, appt., apt., bureau, étage, escalier, porte").
words(unit_word(french), "boîte, bte., local, hall, entrée").
words(floor_word(french), "étage, etage").
shape(street_name(french), "\\bR?[ND] ?[0-9]{1,4}\\b|\\b[0-9]{1,3}(?:e|re|ère|ième) (?i:avenue|rue|rang)").
words(street_name(french), "Grand-Rue, Grand'Rue, Grande Rue, Grand-Place, Grand'Place").

number_last(italian).
word_list(street_lead(italian), "address/street_leads_it.txt").
words(particle(italian), "di, da, de, de', del, dei, della, delle, degli, dello, dell', d', al, alla, alle, ai, all'").
words(particle(italian), "e, il, la, in, per, a").
words(unit_word(italian), "interno, int., scala, sc., piano, palazzina, edificio").
words(floor_word(italian), "piano").
shape(numbered_road(italian), "\\bS\\.?[SPR]\\.? ?[0-9]{1,3}(?: [\\p{L}']{2,20}){0,3}?").

number_last(spanish).  % with Catalan and Galician
word_list(street_lead(spanish), "address/street_leads_es.txt").
words(short_lead(spanish), "C.").
words(particle(spanish), "de, del, dels, la, las, los, les, el, d', l', y, i, do, da, a, al").
words(unit_word(spanish), "piso, planta, puerta, pta., local, oficina, of., nave, bloque, portal, escalera, esc.").
words(unit_word(spanish), "parcela, despacho, edificio, módulo").
words(floor_word(spanish), "piso, planta").
words(lone_unit(spanish), "bajo, bajos, baixos, entresuelo, entlo., ático, principal, planta baja, izda., izq.").
words(lone_unit(spanish), "izquierda, dcha., derecha").
shape(lone_unit(spanish),
    "(?<![0-9])[0-9]{1,2}(?:\\.?[º°ª]|r|n|a| ?[A-H])(?:[ -]?(?:[A-H]\\b|[0-9]\\.?[ºªa]?(?![0-9])))?(?!\\p{L})").
shape(numbered_road(spanish), "\\b(?:Ctra\\.|Carretera|Autovía) [A-Z]{1,2}-(?:[0-9]{1,4}|[IV]{1,3})").
words(street_name(spanish), "Gran Vía, Gran Via, La Rambla, Las Ramblas").

number_last(portuguese).
word_list(street_lead(portuguese), "address/street_leads_pt.txt").
words(short_lead(portuguese), "R.").
words(particle(portuguese), "de, do, da, dos, das, e, d', à, ao, a").
words(unit_word(portuguese), "loja, lj., sala, piso, andar, lote, lt., bloco, fração, fracção, conjunto, cj.").
words(unit_word(portuguese), "armazém, escritório").
words(floor_word(portuguese), "andar, piso").
words(lone_unit(portuguese), "r/c, rés-do-chão, esq., esquerdo, dto., dt.º, direito, frente, cave").
shape(lone_unit(portuguese), "(?<![0-9])[0-9]{1,2}\\.?[º°ª](?: ?[A-H]\\b| (?i:esq|dto|dir|frt)\\b\\.?)?").
shape(numbered_road(portuguese), "\\b(?:E\\.?N\\.?|IC) ?[0-9]{1,3}").

number_last(polish).
words(street_lead(polish), "ul., ulica, al., aleja, aleje, pl., plac, os., osiedle, rondo, rynek, bulwar, skwer").
words(street_lead(polish), "wybrzeże").
words(particle(polish), "im., św., ks., gen., marsz., kard., prof., dr, i, z, na, pod").
words(unit_word(polish), "lok., lokal, m., pok., pokój, piętro, bud., budynek, klatka, paw.").
words(floor_word(polish), "piętro, p.").
words(street_name(polish), "Rynek, Stary Rynek").

number_last(nordic).
words(street_ending(nordic), "gatan, gata, gate, gaten, gade, vägen, väg, vej, veien, vei, vegen, torget, torv").
words(street_ending(nordic), "plads, pladsen, plass, allé, gränd, stræde, katu, kuja, braut, vegur, stræti").
