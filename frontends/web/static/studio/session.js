// The user's labels: the fields, and each page's examples and rejected rows.

const COLOURS = ["#0d9488", "#f59e0b", "#6366f1", "#ec4899", "#65a30d", "#0ea5e9", "#f97316", "#a855f7"];

export class LabelSession {
  /** Each is { name, kind, colour }; the kind is "text", "list" or "link". */
  fields = [];
  /**
   * Each is { key, name, url, source, closed, examples, rejected }. An example or a rejected row maps fields to lists
   * of { text, node }. A closed page is kept if it has labels.
   */
  pages = [];
  page = null;
  example = null;
  /** The field that the next pick fills; null makes a new one. */
  active = null;
  /** Each page is one record, not a list. */
  single = false;
  /** A wrapper file that was opened without examples. Its rows replace the first guess. */
  baseWrapper = null;
  #fieldCount = 0;

  get openPages() {
    return this.pages.filter((page) => !page.closed);
  }

  /** A page that the session already has is shown again, with its labels. */
  addPages(pages) {
    const added = pages.map((page) => {
      const known = this.pages.find(({ key }) => key === page.key);
      if (!known) this.pages.push({ ...page, examples: [], rejected: [] });
      return Object.assign(known ?? this.pages.at(-1), { closed: false });
    });
    if (added.length) this.openPage(added[0]);
  }

  /** A page that is one record uses only its first example. The others return with the list mode. */
  getExamples(page) {
    return this.single ? page.examples.slice(0, 1) : page.examples;
  }

  openPage(page) {
    this.page = page ?? null;
    this.edit((page && this.getExamples(page).at(-1)) ?? new Map());
  }

  closePage(page) {
    page.closed = true;
    this.pages = this.pages.filter((other) => !other.closed || this.#hasLabels(other));
    if (page === this.page) this.openPage(this.openPages.at(-1));
  }

  edit(example) {
    if (this.page) this.page.examples = this.page.examples.filter((other) => other === example || this.#hasValues(other));
    if (this.page && !this.page.examples.includes(example)) this.page.examples.push(example);
    this.example = example;
    this.active = this.fields.find((field) => !example.get(field)?.length) ?? null;
  }

  /** Adopts the server's inferred records, as if the user had clicked its examples. */
  adoptGuess({ fields, examples, rejected, single }) {
    this.#setFields(fields, single);
    for (const page of this.pages) this.#setLabels(page, { records: examples[page.key], rejected: rejected[page.key] });
    this.openPage(examples[this.page.key] ? this.page : this.pages.find((page) => page.examples.length));
  }

  setSingle(single) {
    this.single = single;
    this.openPage(this.page);
  }

  /** Typed values keep their element if they are unchanged. Clearing a value states that the record has none. */
  setTexts(field, texts) {
    const values = this.example.get(field) ?? [];
    this.example.set(field, (texts.length ? texts : [""]).map((text) => values.find((value) => value.text === text) ?? { text }));
  }

  dropExample(example) {
    this.page.examples = this.page.examples.filter((other) => other !== example);
    if (example === this.example) this.openPage(this.page);
  }

  addField(preferredName = "field", kind = "text") {
    const field = { name: this.#findUnusedName(preferredName), kind, colour: COLOURS[this.#fieldCount++ % COLOURS.length] };
    this.fields.push(field);
    return (this.active = field);
  }

  rename(field, name) {
    if (name.trim() !== field.name) field.name = this.#findUnusedName(name.trim() || "field");
  }

  dropField(field) {
    this.fields = this.fields.filter((other) => other !== field);
    this.edit(this.example);
  }

  /** Fills the active field and moves on to the next empty one. A list stays active, to take more values. */
  pick({ text, link, name }) {
    const field = this.active ?? this.addField(name, text ? "text" : "link");
    const value = field.kind === "link" ? link : text || link;
    if (!value) throw new Error(`There is no link here. Click a link or an image for “${field.name}”.`);
    this.example.set(field, field.kind === "list" ? [...this.#getValues(this.example, field), value] : [value]);
    const later = this.fields.slice(this.fields.indexOf(field) + 1);
    if (field.kind !== "list") this.active = later.find((other) => !this.example.get(other)?.length) ?? null;
  }

  /** Rejecting a row that is an example removes that example. */
  reject(row) {
    const example = this.findExample(row);
    if (example) this.dropExample(example);
    else this.page.rejected.push(this.#toExample(row));
  }

  correct(row) {
    const example = this.findExample(row) ?? this.#toExample(row);
    if (this.single) this.page.examples = [example, ...this.page.examples.slice(1).filter((other) => other !== example)];
    this.edit(example);
  }

  findExample(row) {
    const toKey = (record) => JSON.stringify(this.fields.map(({ name }) => [record[name] ?? []].flat().join("").replace(/\s/g, "")));
    return this.page.examples.find((example) => toKey(this.#toRecord(example)) === toKey(row));
  }

  get isEmpty() {
    return !this.pages.some((page) => page.examples.some((example) => this.#hasValues(example)));
  }

  /** The body of a request to learn. */
  toJSON() {
    const toLabels = (page) => this.#getLabels(this.single ? { examples: this.getExamples(page), rejected: [] } : page);
    return { single: this.single, pages: this.pages.map((page) => ({ key: page.key, ...toLabels(page) })) };
  }

  /** The state as plain data, for undo and for IndexedDB. */
  toSnapshot() {
    const toStored = ({ examples, rejected, ...page }) => ({ ...page, ...this.#getLabels({ examples, rejected }) });
    const { single, baseWrapper } = this;
    return { fields: this.fields.map(({ name, kind }) => ({ name, kind })), single, baseWrapper, pages: this.pages.map(toStored), pageKey: this.page?.key };
  }

  restore({ fields = [], single = false, baseWrapper = null, pages = [], pageKey }) {
    this.#setFields(fields, single);
    this.baseWrapper = baseWrapper;
    this.pages = pages.map(({ records, nodes, rejected, ...page }) => this.#setLabels(page, { records, nodes, rejected }));
    this.openPage(this.openPages.find(({ key }) => key === pageKey) ?? this.openPages[0]);
  }

  /** The `examples` of a wrapper file. */
  async toSavedExamples() {
    const { fields, single, pages } = this.toSnapshot();
    const toSaved = async ({ name, url, source, records, nodes, rejected }) => ({ name, url, html: await source.text(), records, nodes, rejected });
    return { fields, single, pages: await Promise.all(pages.filter((page) => page.records.length || page.rejected.length).map(toSaved)) };
  }

  #setFields(fields, single) {
    this.#fieldCount = 0;
    Object.assign(this, { fields: [], single });
    for (const { name, kind } of fields) this.addField(name, kind);
  }

  #setLabels(page, { records = [], nodes = [], rejected = [] }) {
    return Object.assign(page, { examples: records.map((row, index) => this.#toExample(row, nodes[index])), rejected: rejected.map((row) => this.#toExample(row)) });
  }

  #getLabels({ examples, rejected }) {
    const [filled, filledRejected] = [examples, rejected].map((rows) => rows.filter((row) => this.#hasValues(row)));
    const toNodes = (example) => Object.fromEntries(this.fields.map((field) => [field.name, this.#getNodes(example, field)]));
    return { records: filled.map((row) => this.#toRecord(row)), nodes: filled.map(toNodes), rejected: filledRejected.map((row) => this.#toRecord(row)) };
  }

  /** Several values of a field that is no list are joined, and then have no single element. */
  #getNodes(example, field) {
    const nodes = this.#getValues(example, field).map(({ node }) => node ?? null);
    return field.kind === "list" || nodes.length === 1 ? nodes : [];
  }

  #getValues(example, field) {
    return (example.get(field) ?? []).filter(({ text }) => text);
  }

  #hasValues(example) {
    return this.fields.some((field) => this.#getValues(example, field).length);
  }

  #hasLabels(page) {
    return [...page.examples, ...page.rejected].some((example) => this.#hasValues(example));
  }

  #toRecord(example) {
    const toFiller = (field, texts) => (field.kind === "list" && texts.length ? texts : texts.join(" "));
    const given = this.fields.filter((field) => example.get(field)?.length);
    return Object.fromEntries(given.map((field) => [field.name, toFiller(field, this.#getValues(example, field).map(({ text }) => text))]));
  }

  #toExample(row, nodes = {}) {
    const toValues = (name) => (Object.hasOwn(row, name) ? [row[name]].flat() : []).map((text, index) => ({ text: String(text), node: nodes[name]?.[index] }));
    return new Map(this.fields.map((field) => [field, toValues(field.name)]));
  }

  #findUnusedName(preferredName) {
    const isTaken = (name) => this.fields.some((field) => field.name === name);
    let name = preferredName;
    for (let number = 2; isTaken(name); number++) name = `${preferredName}${number}`;
    return name;
  }
}
