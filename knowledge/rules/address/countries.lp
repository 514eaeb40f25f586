% Which country writes addresses in which way. A country is its ISO 3166 code in lower case.
%
% postcode_first(C) or postcode_last(C) gives the order, speaks(C, L) the languages of its street names, and
% postcode(C, Class) its postcodes. Without that last fact, the format comes from google-i18n-address.

postcode_first(de; at; ch; fr; be; nl; it; es; pl; pt).
postcode_last(us; ca; au; gb; ie).
postcode_names_the_street(gb; ie).

speaks((de; at; ch; it; be; li; lu), german).
speaks((us; ca; au; gb; ie; nz; za; in; sg), english).
speaks((fr; be; ch; ca; lu; mc), french).
speaks((nl; be), dutch).
speaks((it; ch), italian).
speaks((es; mx; ar; cl; co; pe; uy), spanish).
speaks((pt; br), portuguese).
speaks(pl, polish).
minority((it; be), german).
speaks((se; no; dk; fi; is), nordic).

postcode((at; ch; be; au), four_digits).
postcode((de; fr; it; es), five_digits).
postcode(us, zip_code).
postcode(ca, canadian_postcode).
postcode(gb, british_postcode).
postcode(ie, eircode).
postcode(nl, dutch_postcode).
postcode(pl, polish_postcode).
postcode(pt, portuguese_postcode).

shape(four_digits, "[0-9]{4}").
shape(five_digits, "[0-9]{2} ?[0-9]{3}").
shape(zip_code, "[0-9]{5}(?: ?[-–] ?[0-9]{4}| [0-9]{4}(?![-0-9]))?").
shape(canadian_postcode, "(?i:[ABCEGHJ-NPRSTVXY][0-9][A-Z][ -]?[0-9][A-Z][0-9])").
shape(british_postcode,
    "[A-PR-UWYZ][A-HK-Y]?[0-9][A-Z0-9]? ?[0-9][ABD-HJLNP-UW-Z]{2}|[a-z]{1,2}[0-9][a-z0-9]? [0-9][abd-hjlnp-uw-z]{2}").
shape(eircode, "(?:[ACDEFHKNPRTVWXY][0-9]{2}|D6W) ?[0-9ACDEFHKNPRTVWXY]{4}").
shape(dutch_postcode, "[1-9][0-9]{3} ?[A-Z]{2}").
shape(polish_postcode, "[0-9]{2} ?[-–] ?[0-9]{3}").
shape(portuguese_postcode, "[0-9]{4} ?[-–] ?[0-9]{3}").

% Where a postcode starts with a letter, its cue is the part from a digit on.
has_cue(canadian_postcode; british_postcode; eircode; four_digits; general_postcode).
shape(cue_of(canadian_postcode), "[0-9][A-Za-z][ -]?[0-9][A-Za-z][0-9]").
shape(cue_of(british_postcode), "(?<=[A-Za-z])[0-9][A-Za-z0-9]? ?[0-9][A-Za-z]{2}").
shape(cue_of(eircode), "(?<=[A-Z])[0-9][0-9W] ?(?![0-9]{4})[0-9A-Z]{4}").

% Four digits are mostly something else. They must follow a house number or a prefix, or stand with a town alone between
% two breaks; and a year is a postcode only in the first way.
form(cue_of(four_digits), (shape("[0-9]{4}(?=[ ,\\n]{1,2}[\\p{Lu}'’])(?! [A-Z]{2}[ ,\\n])"), after(either(
    (shape("\\p{L}{2}\\.?,? ?[0-9]{1,3}(?:[ /–-]{1,3}[0-9]{1,3}){0,3} ?[a-zA-Z]?(?:[ ,|·•/–\\n-]{1,3}| in )|\\b[A-Z]{1,2} ?[-–] ?|\\b(?:A|CH) "), not_after(month, shape("\\.? [0-9-]{1,5},?\\s?"))),
    (either(
        (after_break, before(shape("[0-9]{4} (?:[^ \\n,0-9]++ ){0,3}[^ \\n,0-9]++(?:[,\\n]| [|·•–-]|$)"))),
        shape("[0-9],? \\p{L}[^0-9\\n]{5,40} |(?i:Postfach|postale|BP|bus) [0-9]{1,5},?\\s")),
            not_before(shape("19[5-9]|20[0-3]")))),
    four_digits))).

% The state or province that stands before the postcode. It may be left out where the postcode's shape is unmistakable.
needs_region(us; au).
word(region(C), @postal_regions(C), C) :- C = (us; ca; au; es; it; br; mx; in).
word_list(region(us), "address/regions_us.txt").
word_list(region(gb), "address/regions_gb.txt").
words(region(ca),
    "ca = b.c., ont., que., qué., québec, alta., sask., man., n.s., n.b., p.e.i., pq, nfld., newfoundland").
words(region(au), "au = n.s.w., qld., vic., tas., w.a., s.a., n.t., a.c.t.").
words(region(es),
    "es = a coruña, la coruña, álava, bizkaia, vizcaya, gipuzkoa, guipúzcoa, baleares, illes balears, mallorca, tenerife, gran canaria, girona, lleida, valencia, alicante").
word_list(region(ie), "address/regions_ie.txt").

% Everywhere else: any street with a number, and a postcode that fits the format of the country that is named or known.
postcode_first(general).
speaks(general, (portuguese; nordic)).
postcode(general, general_postcode).
shape(general_postcode, "[0-9]{3} [0-9]{2}|[0-9]{5}-[0-9]{3,4}|[0-9]{6,7}").
shape(cue_of(general_postcode), "(?:[0-9]{3} [0-9]{2}|[0-9]{5}-[0-9]{3,4}|[0-9]{6,7})(?![,\\n])").
entry(postcode_format, C, @postal_code(C)) :- C = @postal_countries().

word(country_name, @postal_name(C), C) :- C = @postal_countries().
word_list(country_name, "address/countries.txt").
word_list(country_prefix, "address/postcode_prefixes.txt").

% What a page's language and its phone numbers say about the country.
entry(country_of_language, C, C) :- C = (de; fr; nl; it; es; pl; pt).
calling_code(49, de; 43, at; 41, ch; 44, gb; 353, ie; 61, au; 33, fr; 32, be; 31, nl; 39, it; 34, es; 48, pl; 351, pt).
calling_code(352, lu; 423, li; 45, dk; 46, se; 47, no; 358, fi; 420, cz; 421, sk; 36, hu; 52, mx; 55, br; 64, nz; 27,
    za).
entry(country_of_calling_code, Code, C) :- calling_code(Code, C).
