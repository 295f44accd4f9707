; include javascript/flags.scm

(type_annotation) @annotation
(interface_declaration name: (_) @definition) @shape
((as_expression (predefined_type) @suppression) (#match? @suppression "^(any|never)$"))
((as_expression (as_expression (predefined_type) @suppression)) (#eq? @suppression "unknown"))
((type_annotation (predefined_type) @suppression) (#eq? @suppression "any") (#set! when "type_target"))
((non_null_expression (_) @wrapped) @suppression (#set! when "target"))
((ambient_declaration) @suppression (#set! when "named") (#set! say "declares a name that nothing defines"))
