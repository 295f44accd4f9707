; What JavaScript and TypeScript write alike.

(function_declaration name: (_) @name body: (_) @body) @definition.function
(generator_function_declaration name: (_) @name body: (_) @body) @definition.function
(method_definition name: (_) @name body: (_) @body) @definition.function
(class_declaration name: (_) @name (class_heritage)? @bases body: (_) @body) @definition.class
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.function
(pair
  key: (property_identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.function
(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.function
(assignment_expression
  left: (member_expression object: (this) property: (_) @name)
  right: (_) @value) @definition.attribute

(for_in_statement left: (_) @binding right: (_) @each)
(assignment_expression left: (identifier) @narrowed right: (_) @value)
(arrow_function parameter: (_) @binding)
(return_statement (_) @return)

[(statement_block) (arrow_function) (function_expression) (for_in_statement) (for_statement)] @scope
