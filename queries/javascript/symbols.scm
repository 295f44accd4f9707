; include javascript/shared.scm

(field_definition property: (_) @name value: (_)? @value) @definition.field
(variable_declarator name: (_) @binding value: (_)? @value) @declaration
(formal_parameters (_) @binding)
