(class_declaration name: (_) @name body: (_) @body) @definition.class
(class_declaration name: (_) @name superclass: (superclass (_) @base)) @definition.class
(class_declaration name: (_) @name interfaces: (super_interfaces (type_list) @bases)) @definition.class
(record_declaration name: (_) @name interfaces: (super_interfaces (type_list) @bases)? body: (_) @body) @definition.class
(enum_declaration name: (_) @name interfaces: (super_interfaces (type_list) @bases)? body: (_) @body) @definition.enum
(interface_declaration name: (_) @name (extends_interfaces (type_list) @bases)? body: (_) @body) @definition.interface
(annotation_type_declaration name: (_) @name body: (_) @body) @definition.interface

(method_declaration type: (_) @type name: (_) @name body: (_)? @body) @definition.function
(annotation_type_element_declaration type: (_) @type name: (_) @name) @definition.function
(constructor_declaration name: (_) @name body: (_) @body) @definition.function
(compact_constructor_declaration name: (_) @name body: (_) @body) @definition.function

(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @definition.field
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @definition.field
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @type name: (_) @name) @definition.field))
(enum_constant name: (_) @name) @definition.variant

; A declared type says all. Only `var` takes its type from the value.
((local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @binding)) (#not-eq? @type "var"))
((local_variable_declaration type: (_) @_type declarator: (variable_declarator name: (_) @binding value: (_) @value))
  (#eq? @_type "var"))
(enhanced_for_statement type: (_) @type name: (_) @binding value: (_) @each)
(resource type: (_) @type name: (_) @binding value: (_) @value)
(formal_parameter type: (_) @type name: (_) @binding)
(spread_parameter (variable_declarator name: (_) @binding))
(catch_formal_parameter (catch_type) @type name: (_) @binding)
(instanceof_expression right: (_) @type name: (_) @binding)
(type_pattern . (_) @type (identifier) @binding)
(record_pattern_component . (_) @type (identifier) @binding)
(lambda_expression parameters: (identifier) @binding)
(inferred_parameters (identifier) @binding)
(type_parameter (type_identifier) @binding (type_bound)? @bound)

(element_value_pair key: (_) @label)
(labeled_statement (identifier) @label)

[(block) (lambda_expression) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @scope
