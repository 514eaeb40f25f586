"""Many pages to records: on all cores or a cluster, in constant memory, and resumable."""
