(function_definition type: (_)? @type declarator: (_) @name body: (_) @body) @definition.function
(declaration
  type: (_) @type
  declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))] @name) @definition.function
(struct_specifier name: (_) @name body: (_) @body) @definition.class
(union_specifier name: (_) @name body: (_) @body) @definition.class
(enum_specifier name: (_) @name body: (_) @body) @definition.enum
(enumerator name: (_) @name) @definition.constant
(type_definition type: (struct_specifier !name body: (_) @body) declarator: (_) @name) @definition.class
(type_definition type: (_) @type declarator: (_) @name) @definition.type
(field_declaration
  type: (_) @type
  declarator: (function_declarator declarator: (field_identifier)) @name) @definition.function
(field_declaration type: (_) @type declarator: (_) @name) @definition.field
(preproc_def name: (_) @name) @definition.macro
(preproc_function_def name: (_) @name) @definition.macro

(declaration type: (_) @type declarator: (init_declarator declarator: (_) @binding value: (_) @value)) @declaration
(declaration type: (_) @type declarator: [(identifier) (pointer_declarator) (array_declarator)] @binding) @declaration
(parameter_declaration type: (_) @type declarator: (_) @binding)

[(compound_statement) (for_statement)] @scope
