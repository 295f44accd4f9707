; include javascript/shared.scm

(function_declaration name: (_) @name return_type: (_) @type) @definition.function
(method_definition name: (_) @name return_type: (_) @type) @definition.function
(variable_declarator
  name: (identifier) @name
  value: (arrow_function return_type: (_) @type)) @definition.function
(function_signature name: (_) @name return_type: (_)? @type) @definition.function
(method_signature name: (_) @name return_type: (_)? @type) @definition.function
(abstract_method_signature name: (_) @name return_type: (_)? @type) @definition.function
(abstract_class_declaration name: (_) @name (class_heritage)? @bases body: (_) @body) @definition.class
(interface_declaration name: (_) @name (extends_type_clause)? @bases body: (_) @body) @definition.interface
(enum_declaration name: (_) @name body: (_) @body) @definition.enum
(type_alias_declaration name: (_) @name value: (_) @type) @definition.type
(internal_module name: (_) @name body: (_) @body) @definition.module
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @definition.field
(property_signature name: (_) @name type: (_)? @type) @definition.field
(required_parameter (accessibility_modifier) pattern: (_) @name type: (_) @type) @definition.attribute

(variable_declarator name: (_) @binding type: (_)? @type value: (_)? @value) @declaration
(required_parameter pattern: (_) @binding type: (_)? @type)
(optional_parameter pattern: (_) @binding type: (_)? @type)
(type_parameter name: (_) @binding constraint: (_)? @bound)
