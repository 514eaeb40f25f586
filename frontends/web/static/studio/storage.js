// Stores the session in IndexedDB. Each browser tab has its own record, and a new tab starts from the latest one.

const STORE = "sessions";
const MAX_SESSIONS = 5;
const tabId = (sessionStorage.studioTab ??= `${Date.now()}-${Math.random()}`);

const toPromise = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

let database;

async function openStore(mode) {
  if (!database) {
    const request = indexedDB.open("mia-studio");
    request.onupgradeneeded = () => request.result.createObjectStore(STORE, { keyPath: "tabId" });
    database = toPromise(request);
  }
  return (await database).transaction(STORE, mode).objectStore(STORE);
}

/** Returns the snapshot to resume, if there is one, and deletes the oldest records. */
export async function loadSnapshot() {
  const store = await openStore("readwrite");
  const records = (await toPromise(store.getAll())).sort((first, second) => second.savedAt - first.savedAt);
  for (const record of records.slice(MAX_SESSIONS)) if (record.tabId !== tabId) store.delete(record.tabId);
  return (records.find((record) => record.tabId === tabId) ?? records[0])?.snapshot;
}

export async function saveSnapshot(snapshot) {
  const store = await openStore("readwrite");
  store.put({ tabId, savedAt: Date.now(), snapshot });
  await new Promise((resolve, reject) => {
    store.transaction.oncomplete = resolve;
    store.transaction.onabort = () => reject(store.transaction.error);
  });
}
