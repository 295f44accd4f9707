; include javascript/flags.scm

(type_annotation) @annotation
(interface_declaration name: (_) @definition) @shape
((as_expression (predefined_type) @suppression) (#match? @suppression "^(any|never)$"))
((as_expression (as_expression (predefined_type) @suppression)) (#eq? @suppression "unknown"))
((type_annotation (predefined_type) @suppression) (#eq? @suppression "any") (#set! when "type_target"))
((non_null_expression (_) @wrapped) @suppression (#set! when "target"))
((ambient_declaration) @suppression (#set! when "named") (#set! say "declares a name that nothing defines"))
(public_field_definition name: (_) @field)
((as_expression . (_) @subject) @quieted (#not-match? @quieted "as const$") (#set! when "target")
  (#set! say "tells the compiler a type, and converts nothing"))
((property_signature name: (_) @subject "?") @quieted (#set! when "replaces") (#set! say "makes the field optional, so that the error is gone"))
((optional_parameter pattern: (_) @subject) @quieted (#set! when "replaces") (#set! say "makes the parameter optional, so that the error is gone"))
((type_annotation [(union_type) (predefined_type) (generic_type)] @quieted) (#match? @quieted "\\||^unknown$|^Partial<")
  (#set! when "widens") (#set! say "widens the type, so that the error is gone"))
[(interface_declaration) (type_alias_declaration) (ambient_declaration) (function_signature)] @annotation
