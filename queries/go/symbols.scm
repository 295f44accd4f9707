(function_declaration name: (_) @name result: (_)? @type body: (_)? @body) @definition.function
(method_declaration receiver: (_) @owner name: (_) @name result: (_)? @type body: (_)? @body) @definition.function
(method_elem name: (_) @name result: (_)? @type) @definition.function
(type_spec name: (_) @name type: (interface_type) @body) @definition.interface
(type_spec name: (_) @name type: (interface_type (type_elem) @base)) @definition.interface
(type_spec name: (_) @name type: (_) @body) @definition.class
(type_spec
  name: (_) @name
  type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base)))) @definition.class
(type_alias name: (_) @name type: (_) @type) @definition.type
(field_declaration name: (_) @name type: (_) @type) @definition.field
(const_spec name: (identifier) @name type: (_)? @type) @definition.constant

(var_spec name: (_) @binding type: (_)? @type value: (_)? @value) @declaration
(short_var_declaration left: (_) @binding right: (_) @value)
(parameter_declaration name: (_) @binding type: (_) @type)
(range_clause left: (expression_list (_) @binding .) right: (_) @each)

[(block) (func_literal) (if_statement) (for_statement)] @scope
