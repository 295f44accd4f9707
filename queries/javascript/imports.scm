(import_statement (import_clause (identifier) @import.default) source: (_) @import.module) @import
(import_statement
  (import_clause (namespace_import (identifier) @import.alias))
  source: (_) @import.module) @import
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @import.item alias: (_)? @import.alias)))
  source: (_) @import.module) @import

(export_statement
  (export_clause (export_specifier name: (_) @import.item alias: (_)? @import.alias))
  source: (_)? @import.module) @import
(export_statement "*" @import.all source: (_) @import.module) @import
(export_statement (namespace_export (_) @import.alias) source: (_) @import.module) @import
(export_statement "default" @import.alias value: (identifier) @import.item) @import

(variable_declarator
  name: [
    (identifier) @import.alias
    (object_pattern (shorthand_property_identifier_pattern) @import.item)
  ]
  value: (call_expression function: (identifier) @_require arguments: (arguments (string) @import.module))
  (#eq? @_require "require")) @import
