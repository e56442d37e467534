target datalayout = "e-i64:64-p3:32:32-p7:128:128:128:32-ni:5"

%pair = type { i8, [3 x i64] }
@table = constant [4 x i32] zeroinitializer     ;+ global(table, constant); dereferenceable(table, 16)
@weak = extern_weak global i32                  ;+ global(weak, variable)
@other = alias [4 x i32], ptr @table            ;+ global(other, alias)
;- dereferenceable(weak

;+ argument(n, numbers, 0); integer(n, 64); value_range(n, 0, 9223372036854775807); value_property(n, noundef)
;- value_range(wraps
define void @numbers(i64 noundef range(i64 0, -9223372036854775808) %n, i8 range(i8 100, -100) %wraps, <2 x i32> %v, float %x, i128 %wide) {
entry:
  %sum = add nuw nsw i64 %n, -1         ;+ arithmetic(sum, add, n, #-1); flag(sum, nuw); flag(sum, nsw); operand(sum, 1, #-1)
  %half = lshr exact i64 %sum, 1        ;+ flag(half, exact); instruction(half, entry, lshr)
  %odd = or disjoint i64 %half, 1       ;+ flag(odd, disjoint)
  %least = call i64 @llvm.umin.i64(i64 %n, i64 %odd) ;+ arithmetic(least, umin, n, odd)
  %long = zext nneg i8 %wraps to i64    ;+ conversion(long, zext, wraps); flag(long, nneg)
  %cold = freeze i64 poison             ;+ conversion(cold, freeze, #undefined); other_constant(#undefined, undefined)
  %less = icmp ult i64 %n, %long        ;+ comparison(less, ult, n, long)
  %flip = xor i1 %less, true            ;+ arithmetic(flip, xor, less, #-1); integer_constant(#-1, -1)
  %pick = select i1 %less, float %x, float 1.0 ;+ selection(pick, less, x, #other); other_type(pick, float)
  %fast = fadd reassoc contract float %x, %x ;+ flag(fast, reassoc); flag(fast, contract)
  %lanes = add <2 x i32> %v, <i32 1, i32 1> ;+ other_type(lanes, vector)
  %small = sub i128 %wide, -5           ;+ arithmetic(small, sub, wide, #-5)
  %large = sub i128 %wide, 9223372036854775808 ;+ arithmetic(large, sub, wide, #other)
  ret void                              ;- arithmetic(lanes; arithmetic(fast; other_type(entry.ret
}

;+ pointer(p, 64, 0); pointer(near, 32, 3); pointer(managed, 0, 5); pointer(fat, 0, 7); pointer(unlisted, 64, 9)
;+ value_property(p, noalias); value_property(p, readonly); dereferenceable(p, 8)
define void @addresses(ptr noalias readnone dereferenceable(8) %p, ptr addrspace(3) %near, ptr addrspace(5) %managed, ptr addrspace(7) %fat, ptr addrspace(9) %unlisted, i32 %i) {
entry:
  %slot = alloca %pair, i32 2           ;+ dereferenceable(slot, 64)
  %sized = alloca i8, i32 %i            ;- dereferenceable(sized
  %field = getelementptr inbounds %pair, ptr %p, i64 -1, i32 1, i32 %i
  ;+ address(field, p, -24, 1); address_term(field, 0, i, 8); flag(field, inbounds); flag(field, nusw)
  %back = getelementptr i8, ptr addrspace(3) %near, i64 4294967295 ;+ address(back, near, -1, 0)
  %scaled = getelementptr <vscale x 4 x i32>, ptr %p, i64 1 ;+ address(scaled, p, 0, -1)
  %many = getelementptr i8, ptr %p, <2 x i64> zeroinitializer ;- address(many
  %at = add i64 ptrtoint (ptr getelementptr (i32, ptr @table, i64 2) to i64), 0
  ;+ conversion(#expression, ptrtoint, #expression); address(#expression, table, 8, 0)
  %same = icmp eq ptr @weak, null       ;+ comparison(same, eq, weak, #null)
  %alike = icmp eq ptr @other, @numbers ;+ global(numbers, function)
  ret void
}
