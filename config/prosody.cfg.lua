-- Prosody 0.12 for MIA's agents on several machines. docs/protocol.md gives the commands around it.
-- Change the domain at the end, and put its certificate and key into the directory named by `certificates`.

modules_enabled = {
    "roster", "saslauth", "tls", "disco", "ping",
    "pep", -- positions that chat users publish (XEP-0080)
}
-- No federation. No offline storage either: it would write queries, with their positions, to disk.
-- Leave `limits` out too: its usual 10 kB/s is far too little for pages.
modules_disabled = { "s2s", "s2s_auth_certs", "offline" }

allow_registration = false
c2s_require_encryption = true
authentication = "internal_hashed"
storage = { pep = "memory", pep_data = "memory" } -- published positions stay off the disk as well
c2s_stanza_size_limit = 256 * 1024 -- MIA sends longer messages in parts
network_settings = { nagle = false }

c2s_ports = { 5222 }
certificates = "/etc/prosody/certs"
pidfile = "/run/prosody/prosody.pid"
log = { warn = "*syslog" } -- the debug level would log stanzas

VirtualHost "mia.example.org"
