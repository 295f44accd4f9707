(function_item name: (_) @name return_type: (_)? @type body: (_) @body) @definition.function
(function_signature_item name: (_) @name return_type: (_)? @type) @definition.function
(struct_item name: (_) @name body: (_)? @body) @definition.class
(struct_item name: (_) @name body: (ordered_field_declaration_list) @type) @definition.class
(union_item name: (_) @name body: (_) @body) @definition.class
(enum_item name: (_) @name body: (_) @body) @definition.enum
(enum_variant name: (_) @name body: (_)? @type) @definition.variant
(field_declaration name: (_) @name type: (_) @type) @definition.field
(trait_item name: (_) @name bounds: (_)? @bases body: (_) @body) @definition.interface
(impl_item trait: (_)? @base type: (_) @name @owner body: (_) @body) @definition.impl
(type_item name: (_) @name type: (_) @type) @definition.type
(associated_type name: (_) @name bounds: (_)? @type) @definition.type
(const_item name: (_) @name type: (_) @type) @definition.constant
(static_item name: (_) @name type: (_) @type) @definition.constant
(mod_item name: (_) @name body: (_)? @body) @definition.module
(macro_definition name: (_) @name) @definition.macro

(let_declaration pattern: (_) @binding type: (_)? @type value: (_)? @value)
(let_condition pattern: (_) @binding value: (_) @value)
(parameter pattern: (_) @binding type: (_) @type)
(for_expression pattern: (_) @binding value: (_) @each)
(match_expression value: (_) @value body: (match_block (match_arm pattern: (_) @binding)))
(type_parameter name: (_) @binding bounds: (_)? @bound)
(where_predicate left: (type_identifier) @binding bounds: (_) @bound)
(closure_parameters (identifier) @binding)

; A closure that is passed to a method mostly gets the receiver's elements.
(call_expression
  function: (field_expression value: (_) @each)
  arguments: (arguments (closure_expression parameters: (closure_parameters . (_) @binding .))))

[(block) (closure_expression) (match_arm) (if_expression) (while_expression) (for_expression)] @scope

; A macro such as `cfg_net! { ... }` may only wrap plain items.
(source_file (macro_invocation (token_tree . "{") @body) @wrapper)
(declaration_list (macro_invocation (token_tree . "{") @body) @wrapper)
