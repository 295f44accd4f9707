; include c/symbols.scm

(class_specifier name: (_) @name (base_class_clause)? @bases body: (_) @body) @definition.class
(struct_specifier name: (_) @name (base_class_clause) @bases body: (_)) @definition.class
(namespace_definition name: (_) @name body: (_) @body) @definition.module
(alias_declaration name: (_) @name type: (_) @type) @definition.type

(for_range_loop declarator: (_) @binding right: (_) @each)

[(lambda_expression) (for_range_loop)] @scope
