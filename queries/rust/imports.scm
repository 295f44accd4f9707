(use_declaration argument: (_) @import.tree) @import
(extern_crate_declaration name: (_) @import.item alias: (_) @import.alias) @import
