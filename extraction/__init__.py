"""Pages to records. Nothing here touches the network."""
